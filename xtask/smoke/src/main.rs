//! Follows one long answer with the `lastword` binary, and writes down what it said while Stop showed and afterwards.
//!
//! A live run and one on the replica differ only in the environment that the binary gets.

mod evidence;
mod observe;
mod private;
mod runner;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use lastword_replica::Site;

use runner::Runner;

/// Follow a long answer, write the evidence into a dated folder, and fail unless it shows that lastword waited.
#[derive(Parser)]
#[command(bin_name = "cargo xtask smoke")]
struct Args {
    /// The site to ask
    #[arg(long, default_value = "chatgpt", ignore_case = true, value_parser = PossibleValuesParser::new(Site::ALL.map(Site::name)))]
    vendor: String,
    /// Send one prompt to the real site, in the browser of `lastword login` [default: the offline replica]
    #[arg(long)]
    live: bool,
    /// The model to ask for
    #[arg(long)]
    model: Option<String>,
    /// The lastword to check, such as a release's [default: this checkout's]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Where the dated folder goes [default: evidence/ in this checkout]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    let vendor = args.vendor.to_lowercase();
    let beside = std::env::current_exe()?.with_file_name(format!("lastword{}", std::env::consts::EXE_SUFFIX));
    let binary = args.binary.unwrap_or(beside);
    let here = std::env::current_dir()?;
    let checkout = here.ancestors().find(|folder| folder.join("xtask/Cargo.toml").is_file());
    let parent = args.output_dir.or(checkout.map(|checkout| checkout.join("evidence")));
    let parent = parent.context("run this in a checkout of lastword, or give --output-dir")?;
    // Before anything is sent.
    std::fs::create_dir_all(&parent).with_context(|| format!("{} cannot be made", parent.display()))?;

    let (runner, minutes) = if args.live { (Runner::live(binary), 120) } else { (Runner::replica(binary).await?, 3) };
    let seen = tokio::select! {
        seen = observe::follow(&runner, &vendor, args.model.as_deref()) => seen,
        () = tokio::time::sleep(Duration::from_secs(60 * minutes)) => Err(anyhow!("no end after {minutes} minutes")),
        _ = tokio::signal::ctrl_c() => Err(anyhow!("interrupted")),
    };
    runner.close().await;
    let seen = seen?;

    println!("{}", seen.table());
    let folder = seen.write(&parent)?;
    println!("\nEvidence ({}): {}", seen.source(), folder.display());
    ensure!(seen.holds(), "the evidence does not show the rule holding");
    Ok(())
}
