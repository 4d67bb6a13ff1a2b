//! The wording of what is printed. Goldens hold these lines, so they do not change.

/// How a claim shows itself on stdout.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// `label: true`
    Boolean,
    /// As `Boolean`, but only a failure is printed, and only on stderr.
    Silent,
    /// `label: PASS`
    PassFail,
}

impl Dialect {
    pub(crate) fn held(self, label: &str) -> Option<String> {
        match self {
            Self::Boolean => Some(one_line(&format!("{label}: true"))),
            Self::PassFail => Some(one_line(&format!("{label}: PASS"))),
            Self::Silent => None,
        }
    }

    pub(crate) fn failed(self, label: &str, reason: Option<&str>) -> String {
        let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        one_line(&if self == Self::PassFail {
            format!("{label}: FAIL{reason}")
        } else {
            format!("{label}{reason}: false")
        })
    }
}

/// `text` with a space for each character that could end a line or drive a terminal.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'),
        " ",
    )
}

/// The line that ends a run in which `failures` checks failed, without its line end.
///
/// ```
/// assert_eq!(verdict::teardown_line(1), "FAILED: 1 check did not hold.");
/// assert_eq!(verdict::teardown_line(5), "FAILED: 5 checks did not hold.");
/// ```
pub fn teardown_line(failures: usize) -> String {
    format!("FAILED: {failures} {} did not hold.", if failures == 1 { "check" } else { "checks" })
}

pub(crate) fn stopped_early(cause: &str) -> String {
    one_line(&format!("STOPPED EARLY: {cause} ended the run, so the claims after it were not evaluated."))
}
