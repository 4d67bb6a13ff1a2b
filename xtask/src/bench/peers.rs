//! The programs that gnd is measured beside. They live in the user's cache folder.

use std::env::var_os;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, ensure};

use crate::checkout;

/// Installs what `xtask/peers/requirements.txt` pins, and returns the folder of the executables.
pub(super) fn install() -> anyhow::Result<PathBuf> {
    let cache =
        var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let environment = cache.context("there is no cache folder; set XDG_CACHE_HOME")?.join("gnd-bench");
    let programs = environment.join("bin");
    if !programs.join("pip").exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    }
    let requirements = checkout().join("xtask/peers/requirements.txt");
    succeed(
        Command::new(programs.join("pip"))
            .args(["install", "--quiet", "--disable-pip-version-check", "-r"])
            .arg(requirements),
    )?;
    Ok(programs)
}

pub(super) fn succeed(command: &mut Command) -> anyhow::Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
