//! Checks that each way of installing gives a binary that runs the demo away from the checkout.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::setup;
use crate::shell::{cargo, output, root, run, target};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn check() -> Result<()> {
    setup::install(&setup::BROWSER)?;
    let scratch = tempfile::tempdir()?;
    let place = |name: &str| scratch.path().join(name);
    let install = |name: &str, source: &[&str]| {
        run(debug(&["install", "--locked", "--debug"]).args(source).arg("--root").arg(place(name)))?;
        let installed: Vec<_> = fs::read_dir(place(name).join("bin"))?.flatten().map(|file| file.file_name()).collect();
        ensure!(installed == [&*binary()], "installing from the {name} gave {installed:?}");
        demo(name, &place(name).join("bin"))
    };
    install("path", &["--path", "crates/cli"])?;

    // It is the last commit that is installed. The workspace has other binaries, so the package has to be named.
    let git = |what| output(Command::new("git").current_dir(root()).args(["rev-parse", what]));
    let url = format!("file:///{}", git("--show-toplevel")?.trim().trim_start_matches('/'));
    install("repository", &["--git", &url, "--rev", git("HEAD")?.trim(), "lastword"])?;

    build_from_packages(&place("sources"))?;
    fs::create_dir(place("packages"))?;
    fs::copy(target().join("debug").join(binary()), place("packages").join(binary()))?;
    fs::remove_dir_all(place("sources"))?;
    demo("packages", &place("packages"))
}

fn binary() -> String {
    format!("lastword{EXE_SUFFIX}")
}

/// All three builds share one target folder and one profile, so the dependencies are built once.
fn debug(args: &[&str]) -> Command {
    let mut command = cargo(args);
    // A package does not carry the workspace's profiles.
    command.env("CARGO_TARGET_DIR", target()).env("CARGO_PROFILE_DEV_DEBUG", "false");
    command
}

/// Builds the binary's package against the other packages, which stand in for their published releases.
fn build_from_packages(sources: &Path) -> Result<()> {
    run(&mut debug(&["package", "--workspace", "--locked", "--no-verify", "--allow-dirty"]))?;
    fs::create_dir(sources)?;
    let mut patches = String::from("[patch.crates-io]\n");
    for folder in fs::read_dir(root().join("crates"))? {
        let folder = folder?.file_name().to_string_lossy().into_owned();
        let name = if folder == "cli" { "lastword".to_owned() } else { format!("lastword-{folder}") };
        let package = format!("{name}-{VERSION}");
        let archive = target().join("package").join(format!("{package}.crate"));
        run(Command::new("tar").arg("-xzf").arg(archive).current_dir(sources))?;
        for file in ["LICENSE", "README.md"] {
            ensure!(sources.join(&package).join(file).is_file(), "the package {name} has no {file}");
        }
        patches.extend((folder != "cli").then(|| format!("{name} = {{ path = '../{package}' }}\n")));
    }
    let manifest = sources.join(format!("lastword-{VERSION}/Cargo.toml"));
    fs::write(&manifest, fs::read_to_string(&manifest)? + "\n" + &patches)?;
    run(debug(&["build", "--manifest-path"]).arg(manifest))
}

fn demo(source: &str, folder: &Path) -> Result<()> {
    let mut demo = Command::new(folder.join(binary()));
    let printed = output(demo.args(["demo", "--headless", "--json"]).current_dir(folder))?;
    ensure!(printed.contains(r#""status": "complete""#), "the demo from the {source} printed:\n{printed}");
    println!("ok: the binary from the {source} ran the demo");
    Ok(())
}
