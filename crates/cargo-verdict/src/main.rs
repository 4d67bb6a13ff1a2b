//! `cargo verdict`: which claims did no machine ever check, and which tests cannot fail?

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Finds the claims that no machine checked, and the tests that cannot fail.
#[derive(Parser)]
#[command(name = "cargo-verdict", bin_name = "cargo verdict", version)]
enum Command {}

fn parse(mut words: Vec<OsString>) -> Result<Command, clap::Error> {
    // Cargo passes the subcommand's own name on.
    if words.get(1).is_some_and(|word| word == "verdict") {
        words.remove(1);
    }
    Command::try_parse_from(words)
}

fn main() -> ExitCode {
    gnd_console::main(parse, |command| match command {})
}
