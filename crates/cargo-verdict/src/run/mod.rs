//! `cargo verdict run`: runs the tests with fresh records, and says what they show.

mod folder;
mod summary;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use clap::Args;
use gnd_console::{Refusal, print};

use self::folder::Folder;
use self::summary::Summary;
use crate::manifest::Manifest;

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0   the tests passed, and a claim was evaluated
  1   the run finished with failures
  2   no claim was evaluated
  3   a record is malformed
  4   a test stopped early
  64  the command line is wrong, the folder cannot be written, or the test command cannot be started";

#[derive(Args)]
pub(crate) struct Run {
    /// What the tests run on, for `sweep`
    #[arg(long, value_name = "NAME", value_parser = crate::name)]
    backend: Option<String>,
    /// The machine that they run on, for `sweep`
    #[arg(long = "box", value_name = "NAME", value_parser = crate::name)]
    machine: Option<String>,
    /// Where the records go, in place of earlier ones [default: target/verdict/BACKEND@BOX]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The test command, such as `cargo nextest run` [default: cargo test --no-fail-fast]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

fn target_folder() -> Option<PathBuf> {
    let output = cargo().args(["metadata", "--no-deps", "--offline", "--format-version=1"]).output().ok()?;
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).ok()?;
    let target = PathBuf::from(metadata["target_directory"].as_str()?);
    Some(
        std::env::current_dir()
            .ok()
            .and_then(|here| Some(target.strip_prefix(here).ok()?.into()))
            .unwrap_or(target),
    )
}

impl Run {
    pub(crate) fn run(self) -> Result<u8, Refusal> {
        let out = self.out.unwrap_or_else(|| {
            let machine = self.machine.iter().map(|name| format!("@{name}")).collect::<String>();
            let name = format!("{}{machine}", self.backend.as_deref().unwrap_or("default"));
            target_folder().unwrap_or("target".into()).join("verdict").join(name)
        });
        let unwritable =
            |error| Refusal::usage(format!("cannot write to {}: {error}; check --out", out.display()));
        let mut manifest = Manifest { backend: self.backend, machine: self.machine, ..Manifest::default() };
        let folder = Folder::prepare(&out, &manifest).map_err(unwritable)?;

        let mut command = self.command.first().map_or_else(cargo, Command::new);
        match self.command.split_first() {
            Some((_, arguments)) => command.args(arguments),
            None => command.args(["test", "--no-fail-fast"]),
        };
        command.env("VERDICT_RECORDS", folder.records()).env("VERDICT_REASONS", folder.reasons());
        let ended = watch::run(&mut command).map_err(|error| {
            let program = command.get_program().display();
            Refusal::usage(format!("cannot start `{program}`: {error}; give the test command after `--`"))
        })?;

        let reasons = summary::reasons(&folder.reasons());
        let summary = Summary::new(&out, folder.collect().map_err(unwritable)?, &reasons, ended);
        manifest.ending = summary.ending();
        manifest.save(&out, &summary.records).map_err(unwritable)?;
        print(|stdout| summary.write(&out, stdout))?;
        Ok(summary.conclusion().0)
    }
}
