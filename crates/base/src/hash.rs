//! SHA-256, in lower-case hexadecimal.

use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn file_sha256(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut fs_err::File::open(path)?, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}
