//! What is wrong with a file of facts, or worth a warning.

use gnd_core::secrets::masked;
use gnd_core::{ErrorCode, Issue};
use gnd_engine::expression::Fault;

/// An error, and the file or table that has it as a person would look for it.
pub type Found = (String, SourceError);

#[derive(Clone, Debug)]
pub struct SourceError {
    pub code: ErrorCode,
    pub line: Option<u32>,
    pub message: String,
    pub help: String,
}

impl SourceError {
    pub fn new(code: ErrorCode, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { code, line: None, message: message.into(), help: help.into() }
    }

    pub fn at(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    /// For a line that was counted from the start of a block.
    pub fn after(self, lines: u32) -> Self {
        Self { line: self.line.map(|line| line.saturating_add(lines)), ..self }
    }

    pub fn unreadable(error: &std::io::Error) -> Self {
        let message = format!("cannot read the file: {error}");
        Self::new(ErrorCode::InputUnreadable, message, "check its permissions")
    }

    pub fn too_large(verb: &str, limit: u64) -> Self {
        let message = format!("the file {verb} the limit of {limit} bytes");
        Self::new(ErrorCode::InputTooLarge, message, "raise the limit with --max-file-bytes")
    }

    /// `what` cannot be judged, for one of the faults that [stop a run](Fault::REFUSED).
    pub fn undecided(what: &str, fault: Fault) -> Self {
        let (code, why, help) = explained(fault);
        Self::new(code, format!("{what}, since {why}"), help)
    }

    /// `path` is the JSON path of what named the file.
    pub fn into_issue(self, file: &str, path: &str) -> Issue {
        let Self { code, line, message, help } = self;
        let [file, message, help] = [file, &message, &help].map(|text| masked(text).into_owned());
        Issue { code, file, line, path: path.into(), message, help: Some(help), excerpt: None, related: None }
    }
}

/// A code, a cause and a fix.
fn explained(fault: Fault) -> (ErrorCode, &'static str, &'static str) {
    match fault {
        Fault::TwoNumbers => {
            (ErrorCode::FactsAmbiguousNumber, "a number has two readings", "set `decimal` to \".\" or \",\"")
        }
        Fault::TwoDates => (
            ErrorCode::FactsAmbiguousDate,
            "a date has two readings",
            "set `date_format`, such as \"%d/%m/%Y\"",
        ),
        Fault::SerialDay => (
            ErrorCode::FactsAmbiguousDate,
            "a date is needed, and a number may be one as a spreadsheet counts its days",
            "give the column a date format in the spreadsheet, and save it again",
        ),
        Fault::Unit => (
            ErrorCode::FactsUnit,
            "a bare number is needed, and a cell has a unit",
            "compare it with the same unit, as in `<= '50%'` or `<= interval '2' hour`, or export the column without its unit",
        ),
        Fault::NoLabel => (
            ErrorCode::FactsUnit,
            "an enum is ordered with a text that is none of its labels",
            "correct the label, or give the column the type `text`",
        ),
        _ => (
            ErrorCode::FactsUnit,
            "those have different units, or a spelling whose order gnd does not know",
            "export them in one unit or, to order them as text, give the columns the type `text`",
        ),
    }
}
