//! Moves files to and from the machine of a remote browser.

use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use lastword_base::{Code, Problem};
use lastword_ports::browser::Result;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Link;
use crate::tab::ChromeTab;

/// A file travels as one request, which both ends hold in memory.
const LARGEST_UPLOAD: u64 = 64 << 20;

/// The slowest link that is waited for, in bytes a second.
const SLOWEST: u64 = 50_000;

/// WebDriver cannot make a folder, but it makes one for each file that it is sent.
const MARKER: &str = "lastword-download-folder";

/// What a download is called here until all of it has come. It ends as the browser's own do.
const PARTIAL: &str = "incoming.crdownload";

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

/// A download folder on the browser's machine, and the one here that mirrors it.
pub(crate) struct Mirror {
    pub there: String,
    here: PathBuf,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    size: u64,
}

impl Listed {
    fn is_unfinished(&self) -> bool {
        self.name.ends_with(".crdownload") || self.name.starts_with(".org.chromium") || self.name.starts_with(".com.")
    }
}

fn not_fetched(why: impl std::fmt::Display) -> Problem {
    Problem::new(Code::LoadFailed, format!("it could not be brought from the remote browser: {why}"))
}

impl Mirror {
    pub async fn new(link: &Link, here: &Path) -> Result<Self> {
        let marker = transfer(link, packed(MARKER, &b"\n"[..]).map_err(not_fetched)?).await.map_err(not_fetched)?;
        let (there, _) = marker.rsplit_once(['/', '\\']).ok_or_else(|| not_fetched("it has no folder"))?;
        Ok(Self { there: there.to_owned(), here: here.to_owned() })
    }

    /// Makes the folder here show what the one there does. Says whether the download is here whole.
    ///
    /// A plain chromedriver has no command that reads a file, so the page reads it as it would an upload.
    pub async fn catch_up(&self, tab: &ChromeTab) -> Result<bool> {
        if !tab.set_files(&crate::script::element("folderInput", &json!([])), &[&self.there]).await? {
            return Ok(false);
        }
        let Some(listing) = tab.call::<Option<Vec<Listed>>>("folderListing", json!([])).await? else {
            return Ok(false);
        };
        let partial = self.here.join(PARTIAL);
        let downloads = listing.iter().filter(|file| file.name != MARKER);
        let Some(download) = downloads.min_by_key(|file| !file.is_unfinished()) else {
            let _ = fs::remove_file(partial);
            return Ok(false);
        };
        let mut file = File::create(&partial).map_err(not_fetched)?;
        if download.is_unfinished() {
            return Ok(file.set_len(download.size).map(|()| false).map_err(not_fetched)?);
        }
        tab.call::<()>("takeListed", json!([download.name])).await?;
        tab.save_fetched(download.size, &mut file).await?;
        drop(file);
        let name = download.name.replace(['/', '\\', ':'], "_");
        let name = Path::new(&name).file_name().unwrap_or("download".as_ref());
        Ok(fs::rename(partial, self.here.join(name)).map(|()| true).map_err(not_fetched)?)
    }
}
