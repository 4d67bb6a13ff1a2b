//! The programs that gnd is measured beside. They live in the user's cache folder.

use std::env::var_os;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, ensure};

use crate::checkout;

fn home() -> anyhow::Result<PathBuf> {
    let cache =
        var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(cache.context("there is no cache folder; set XDG_CACHE_HOME")?.join("gnd-bench"))
}

/// Installs what `xtask/peers/package.json` pins, and returns their `node_modules`.
pub(super) fn install_node() -> anyhow::Result<PathBuf> {
    let folder = home()?.join("node");
    std::fs::create_dir_all(&folder)?;
    std::fs::copy(checkout().join("xtask/peers/package.json"), folder.join("package.json"))?;
    succeed(
        Command::new("npm")
            .args(["install", "--silent", "--ignore-scripts", "--no-audit"])
            .current_dir(&folder),
    )?;
    Ok(folder.join("node_modules"))
}

/// Installs what `xtask/peers/requirements.txt` pins, and returns the folder of the executables.
pub(super) fn install() -> anyhow::Result<PathBuf> {
    let environment = home()?;
    let programs = environment.join("bin");
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
    if IS_INSTALLED.swap(true, Relaxed) {
        return Ok(programs);
    } else if !programs.join("pip").exists() {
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

/// Runs a program of `xtask/peers`.
pub(super) fn script(name: &str) -> anyhow::Result<Command> {
    let mut python = Command::new(install()?.join("python"));
    python.arg("-B").arg(checkout().join(format!("xtask/peers/{name}.py")));
    Ok(python)
}

pub(super) fn succeed(command: &mut Command) -> anyhow::Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
