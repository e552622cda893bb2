//! Moves files to and from the machine of a remote browser.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use lastword_base::{Code, Problem};
use lastword_ports::browser::Result;
use reqwest::Method;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Link;

/// A file travels as one request, which both ends hold in memory.
const LARGEST_UPLOAD: u64 = 64 << 20;

/// The slowest link that is waited for, in bytes a second.
const SLOWEST: u64 = 50_000;

/// The one file in a folder from [`make_folder`].
pub(crate) const MARKER: &str = "lastword-download-folder";

/// The body of the transfer command: a zip archive of the one file, in base 64.
fn packed(name: &str, mut content: impl Read) -> std::io::Result<String> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
    std::io::copy(&mut content, &mut archive)?;
    let mut body = String::from(r#"{"file":""#);
    BASE64_STANDARD.encode_string(archive.finish()?.into_inner(), &mut body);
    Ok(body + r#""}"#)
}

async fn transfer(link: &Link, body: String) -> std::result::Result<String, String> {
    let limit = Duration::from_secs(20 + body.len() as u64 / SLOWEST);
    let body = Bytes::from(body);
    let post = async |command: &str| {
        link.endpoint.request(Method::POST, &format!("session/{}/{command}", link.session), body.clone(), limit).await
    };
    // The command is in no standard. chromedriver knows only Selenium's older name for it.
    let mut reply = post("file").await;
    if reply.as_ref().is_err_and(|failure| failure.is("unknown command")) {
        reply = post("se/file").await;
    }
    let reply = reply.map_err(|failure| link.endpoint.explain(&failure))?;
    reply.as_str().map(str::to_owned).ok_or_else(|| format!("{} has no file transfer", link.endpoint))
}

pub(crate) fn check_size(name: &str, bytes: u64) -> std::result::Result<(), Problem> {
    if bytes <= LARGEST_UPLOAD {
        return Ok(());
    }
    let message = format!("{name} is over {} MiB, the most that goes through --webdriver", LARGEST_UPLOAD >> 20);
    Err(Problem::new(Code::Unsupported, message))
}

/// Copies a file to the browser's machine, and returns its path there.
pub(crate) async fn upload(link: &Link, path: &str) -> Result<String> {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let failed = |why: &dyn std::fmt::Display| {
        Problem::new(Code::UploadFailed, format!("{name} could not be copied to the remote browser: {why}"))
    };
    let file = File::open(path).map_err(|error| failed(&error))?;
    check_size(&name, file.metadata().map_err(|error| failed(&error))?.len())?;
    let entry = name.clone();
    let packing = tokio::task::spawn_blocking(move || packed(&entry, file));
    let body = packing.await.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
    Ok(transfer(link, body).await.map_err(|why| failed(&why))?)
}

/// Makes a folder on the browser's machine, and returns its path there. WebDriver has no command for that, but it
/// makes one for each file that it is sent.
pub(crate) async fn make_folder(link: &Link) -> std::result::Result<String, String> {
    let marker = transfer(link, packed(MARKER, &b"\n"[..]).map_err(|error| error.to_string())?).await?;
    Ok(marker.rsplit_once(['/', '\\']).ok_or("it has no folder")?.0.to_owned())
}
