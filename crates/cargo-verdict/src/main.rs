//! `cargo verdict`: which claims did no machine ever check, and which tests cannot fail?

mod lint;
mod manifest;
mod record;
mod run;
mod sweep;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use gnd_console::{Refusal, print};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds the claims that no machine checked, and the tests that cannot fail.
#[derive(Parser)]
#[command(name = "cargo-verdict", bin_name = "cargo verdict", version)]
enum Command {
    /// Find tests that cannot fail, or that skip in silence, in any Rust project
    #[command(after_help = lint::EXIT_CODES)]
    Lint(lint::Lint),
    /// Say why a finding of the lint matters, and what to write instead
    Explain {
        /// Such as `silent-skip` [default: list them all]
        finding: Option<String>,
    },
    /// Run the tests with fresh records, and list what they skipped
    #[command(after_help = run::EXIT_CODES)]
    Run(run::Run),
    /// Find the claims that no run evaluated, across backends and machines
    #[command(after_help = sweep::EXIT_CODES)]
    Sweep(sweep::Sweep),
}

fn parse(mut words: Vec<OsString>) -> Result<Command, clap::Error> {
    // Cargo passes the subcommand's own name on.
    if words.get(1).is_some_and(|word| word == "verdict") {
        words.remove(1);
    }
    Command::try_parse_from(words)
}

/// Of a backend or a box. It becomes part of a folder's name.
fn name(text: &str) -> Result<String, &'static str> {
    let (name, is_plain) = (text.trim(), |c: char| c.is_alphanumeric() || "-_.+ ".contains(c));
    match name.chars().all(is_plain) && name.starts_with(char::is_alphanumeric) {
        true => Ok(name.into()),
        false => Err("a name starts with a letter or a digit, and goes on with those, spaces and `-_.+`"),
    }
}

fn main() -> ExitCode {
    let run = |command| match command {
        Command::Lint(lint) => lint.run(),
        Command::Explain { finding } => {
            let explanation = lint::explain(finding.as_deref()).map_err(Refusal::usage)?;
            print(|out| out.write_all(explanation.as_bytes())).map(|()| 0)
        }
        Command::Run(run) => run.run(),
        Command::Sweep(sweep) => sweep.run(),
    };
    ExitCode::from(gnd_console::main(std::env::args_os().collect(), parse, run))
}
