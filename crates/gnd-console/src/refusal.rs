//! The end of a command that has no report to write.

use std::io::{self, Write};
use std::path::Path;

use gnd_core::Issues;
use gnd_core::secrets::masked;
use gnd_core::words::loggable;

const ILL_FORMED: u8 = 3;
/// Not clap's 2, which here means that a rule was vacuous. This and those below are from `sysexits.h`.
pub(crate) const USAGE: u8 = 64;
const NO_INPUT: u8 = 66;
pub const INTERNAL: u8 = 70;
const UNREADABLE: u8 = 74;

pub struct Refusal {
    exit_code: u8,
    messages: Vec<String>,
}

impl Refusal {
    pub fn new(exit_code: u8, message: String) -> Self {
        Self { exit_code, messages: vec![message] }
    }

    pub fn usage(message: String) -> Self {
        Self::new(USAGE, message)
    }

    pub fn ill_formed(message: String) -> Self {
        Self::new(ILL_FORMED, message)
    }

    pub fn ill_formed_for(messages: Vec<String>) -> Self {
        Self { exit_code: ILL_FORMED, messages }
    }

    pub fn unreadable(message: String) -> Self {
        Self::new(UNREADABLE, message)
    }

    pub fn unless_present(path: &Path) -> Result<(), Self> {
        if path.exists() {
            Ok(())
        } else {
            Err(Self::new(NO_INPUT, format!("{} does not exist; check the path", path.display())))
        }
    }

    pub fn print(self) -> u8 {
        self.messages
            .iter()
            .for_each(|message| _ = writeln!(io::stderr(), "error: {}", loggable(&masked(message))));
        self.exit_code
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&masked(&self.messages.join("\n")))
    }
}

impl From<Issues> for Refusal {
    fn from(issues: Issues) -> Self {
        Self { exit_code: ILL_FORMED, messages: issues.errors.iter().map(gnd_report::one_line).collect() }
    }
}
