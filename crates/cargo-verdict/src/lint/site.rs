//! What the lint learns from one file.

use gnd_core::words::shortened;

use super::catalogue::Kind;
use super::exemption::Exemption;
use super::macro_rule::{Call, Matcher};

const CODE_CHARS: usize = 100;

#[derive(Clone, Debug)]
pub(super) struct Site {
    pub(super) kind: Kind,
    /// The function's path within its file. Empty outside any.
    pub(super) test: String,
    pub(super) line: u32,
    /// What is written there, and what to write instead.
    pub(super) code: String,
    pub(super) instead: String,
}

/// Source code, or a golden's line, as a short line.
pub(super) fn excerpt(code: &str) -> String {
    let words: Vec<&str> = code.split_whitespace().take(CODE_CHARS).collect();
    shortened(&words.join(" ").replace(" .", "."), CODE_CHARS).into()
}

#[derive(Clone, Debug)]
pub(super) struct MacroDefinition {
    pub(super) name: String,
    pub(super) rules: Vec<MacroRule>,
}

#[derive(Clone, Debug)]
pub(super) struct MacroRule {
    pub(super) matcher: Matcher,
    /// Whether it can return, in silence, from the function that calls it.
    pub(super) returns: bool,
    /// The macros that it calls where they could.
    pub(super) calls: Vec<Call>,
}

/// Lines that may be a transcript: a file, or an inline snapshot.
#[derive(Clone, Debug, Default)]
pub(super) struct Golden {
    pub(super) test: String,
    /// The lines that may be failures, each with its number.
    pub(super) suspects: Vec<(u32, String)>,
    /// Whether most of its lines are those of claims.
    pub(super) is_transcript: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct FileFacts {
    pub(super) tests: usize,
    pub(super) sites: Vec<Site>,
    pub(super) macros: Vec<MacroDefinition>,
    /// Each call of a macro that is a skip if the macro returns.
    pub(super) macro_calls: Vec<(Call, Site)>,
    /// Each loop that may be empty, after the function that fills it. That is no finding if it is one of the `fixtures`,
    /// which are the helpers of tests that spell their items out.
    pub(super) loops: Vec<(String, Site)>,
    pub(super) fixtures: Vec<String>,
    /// The literal labels and formats of its claims.
    pub(super) labels: Vec<String>,
    pub(super) goldens: Vec<Golden>,
    pub(super) exemptions: Vec<Exemption>,
    pub(super) uses_verdict: bool,
    pub(super) exits_as_negative_control: bool,
}
