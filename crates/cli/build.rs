//! Flags for the linker. They are here because `cargo install` reads no `.cargo/config.toml`.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let [target, host] = ["TARGET", "HOST"].map(|name| std::env::var(name).unwrap_or_default());
    if target.contains("-windows-") {
        // The main thread gets the 8 MiB of stack that it has elsewhere. With the usual 1 or 2, commands crash.
        let flag = if target.ends_with("msvc") { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
    if target == host && target.ends_with("-linux-gnu") && glibc_minor().is_some_and(|minor| minor >= 36) {
        // Each start reads all relocations, which have 1 to 2 MB unpacked. No older C library reads packed ones.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_minor() -> Option<u32> {
    let version = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    version.trim().split('.').nth(1)?.parse().ok()
}
