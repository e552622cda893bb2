//! Names that no other user can guess.

use lastword_base::{Code, Problem};

pub(crate) fn generate() -> Result<String, Problem> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| {
        Problem::new(Code::BrowserUnreachable, format!("the system gives no random bytes: {error}"))
    })?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
