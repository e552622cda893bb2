//! `mcp`. Stdout belongs to the protocol, so all else goes to stderr.

use std::path::{Path, PathBuf};

use lastword_base::{Code, Problem, decode, private_dir, write_atomically};
use lastword_engine::Policy;
use lastword_mcp::{Http, Limits, Program, Server};
use lastword_terminal::{note, told_to_end, unless_interrupted};

use crate::args::Mcp;
use crate::setup::Setup;

pub async fn run(setup: &Setup, args: &Mcp, program: Program) -> Result<u8, Problem> {
    let policy = args.bounds.policy.as_deref().map(policy).transpose()?.unwrap_or_default();
    let server = Server::new(program, setup.engine(), Limits { policy, roots: roots(&args.bounds.root)? })?;
    let serving = async {
        let Some(address) = args.http else { return server.serve_stdio().await };
        let (token, source) = token(&setup.account)?;
        let http = Http::bind(address, &token, &args.allow_host).await?;
        note(&format!("listening on {} (the bearer token is in {source})", http.url()));
        if !address.ip().is_loopback() {
            note("warning: this is plain HTTP, so put TLS or a tunnel in front of it");
        }
        server.serve_http(http).await
    };
    let served = tokio::select! {
        biased;
        () = told_to_end() => Ok(()),
        served = serving => served,
    };
    // A client closes stdin and then sends SIGTERM, so only a person's Ctrl-C cuts a send short.
    unless_interrupted(server.finish()).await;
    served.map(|()| 0)
}

fn policy(path: &Path) -> Result<Policy, Problem> {
    let refuse = |why: &dyn std::fmt::Display| Problem::input(format!("the policy file {}: {why}", path.display()));
    let text = decode::read_file(path, "the policy file", 1 << 20)?;
    // Serde would also take an array, as the fields in their order.
    let fields: serde_json::Map<_, _> = serde_json::from_str(&text).map_err(|error| refuse(&error))?;
    serde_path_to_error::deserialize(serde_json::Value::Object(fields)).map_err(|error| refuse(&error))
}

fn roots(named: &[PathBuf]) -> Result<Vec<PathBuf>, Problem> {
    let resolve = |root: &Path| {
        let real = root.canonicalize().ok().filter(|real| real.is_dir());
        real.ok_or_else(|| Problem::input(format!("the upload folder {} is not a folder", root.display())))
    };
    if !named.is_empty() {
        return named.iter().map(|root| resolve(root)).collect();
    }
    let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
    Ok(Some(resolve(Path::new("."))?).filter(|here| is_meant(here, home.as_deref())).into_iter().collect())
}

/// Some clients start their servers in `/` or in the home folder, which nobody means to share.
fn is_meant(working_folder: &Path, home: Option<&Path>) -> bool {
    working_folder.parent().is_some() && !home.is_some_and(|home| home.starts_with(working_folder))
}

/// The token, and where it is kept. One that lastword makes stays the same, so that clients outlast a restart.
fn token(home: &Path) -> Result<(String, String), Problem> {
    if let Some(token) = std::env::var_os("LASTWORD_MCP_TOKEN") {
        return Ok((token.to_string_lossy().into_owned(), "LASTWORD_MCP_TOKEN".into()));
    }
    let path = home.join("mcp-token");
    let failed = |why: &dyn std::fmt::Display| Problem::new(Code::StoreIo, format!("{}: {why}", path.display()));
    if !path.exists() {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| failed(&error))?;
        let token: String = random.iter().map(|byte| format!("{byte:02x}")).collect();
        private_dir(home).and_then(|()| write_atomically(&path, token.as_bytes())).map_err(|error| failed(&error))?;
    }
    let token = std::fs::read_to_string(&path).map_err(|error| failed(&error))?;
    Ok((token.trim().to_owned(), path.display().to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_working_folder_that_holds_the_home_folder_is_no_root() {
        for (folder, meant) in
            [("/", false), ("/home", false), ("/home/ann", false), ("/home/ann/tea", true), ("/srv", true)]
        {
            assert_eq!(is_meant(Path::new(folder), Some(Path::new("/home/ann"))), meant, "{folder}");
        }
    }
}
