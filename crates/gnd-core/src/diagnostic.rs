//! A [`Diagnostic`] points into a file that is being read. An [`Issue`] is the same, once it has been
//! placed and no longer needs the file.

use std::ops::Range;

use crate::secrets::{Mask, masked};
use crate::words::suggestion;
use crate::{ErrorCode, Source, Span};

/// A file with a million bad rows is reported by its first ones and a total.
const KEPT_ERRORS: usize = 200;
/// How much of a long line is quoted on each side of the fault.
const CONTEXT_BYTES: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Stable, and the `rule_id` of a report's issue.
    pub code: ErrorCode,
    pub span: Option<Span>,
    /// A JSON path such as `$.facts.uses[3]`.
    pub path: Option<String>,
    pub message: String,
    pub help: Option<String>,
    /// A second place, such as the first of two duplicates.
    pub related: Option<(Span, &'static str)>,
}

impl Diagnostic {
    pub fn error(code: ErrorCode, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        let (span, message) = (span.into(), message.into());
        Self { severity: Severity::Error, code, span, path: None, message, help: None, related: None }
    }

    pub fn warning(code: ErrorCode, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    pub fn related(mut self, span: Span, label: &'static str) -> Self {
        self.related = Some((span, label));
        self
    }

    /// Takes the [`suggestion`] for a misspelt `name` as its help.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        self.help(suggestion(name, known))
    }
}

/// Collects the diagnostics of one file.
#[derive(Debug, Default)]
pub struct Diagnostics {
    kept: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub const KEPT_ERRORS: usize = KEPT_ERRORS;
    pub fn push(&mut self, diagnostic: Diagnostic) {
        match diagnostic.severity {
            Severity::Error => self.push_error_with(|| diagnostic),
            Severity::Warning => self.kept.push(diagnostic),
        }
    }

    /// Reports an error with its fix. It gives `None`, so that a validator can return it.
    pub fn error<T>(
        &mut self,
        code: ErrorCode,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.push(Diagnostic::error(code, span, message).help(help));
        None
    }

    /// The same, for a validator that goes on.
    pub fn report(
        &mut self,
        code: ErrorCode,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.error::<()>(code, span, message, help);
    }

    /// Counts an error, and words it only if it will be shown.
    pub fn push_error_with(&mut self, error: impl FnOnce() -> Diagnostic) {
        self.errors += 1;
        if self.errors <= KEPT_ERRORS {
            self.kept.push(error());
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Places each diagnostic in `source`, in the order of the file. `path_at` supplies missing JSON paths.
    pub fn into_issues(mut self, source: &Source, path_at: impl Fn(Span) -> String) -> Issues {
        self.kept.sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start));
        // Places are those of the masked text, since a column would tell the length of a password before it.
        let mask = Mask::new(if self.kept.is_empty() { "" } else { source.text() });
        let mut places = Locator { text: mask.text(), offset: 0, line: 1, column: 1 };
        let mut issues = Issues { error_total: self.errors, ..Issues::default() };
        for diagnostic in self.kept {
            let hidden = |words: String| mask.hide_quotations(&words, diagnostic.span.unwrap_or_default());
            // YAML may cut a password in two, and take the second piece for a key.
            let cut = diagnostic.span.and_then(|span| mask.secret_cut_by(span));
            let path = cut.map(&path_at).or(diagnostic.path).or_else(|| diagnostic.span.map(&path_at));
            let help = cut.map(|_| "if this is a part of a password, put the whole address in quotes".into());
            let issue = Issue {
                code: diagnostic.code,
                file: masked(&source.name).into(),
                line: None,
                path: masked(path.as_deref().unwrap_or("$")).into(),
                message: hidden(diagnostic.message),
                help: help.or(diagnostic.help.map(hidden)),
                related: diagnostic.related.map(|(span, label)| (places.excerpt(mask.span(span)), label)),
                excerpt: diagnostic.span.map(|span| places.excerpt(mask.span(span))),
            };
            match diagnostic.severity {
                Severity::Error => issues.errors.push(issue),
                Severity::Warning => issues.warnings.push(issue),
            }
        }
        issues
    }
}

#[derive(Clone, Debug)]
pub struct Issue {
    pub code: ErrorCode,
    pub file: String,
    /// For an issue without an excerpt.
    pub line: Option<u32>,
    pub path: String,
    pub message: String,
    pub help: Option<String>,
    pub excerpt: Option<Excerpt>,
    pub related: Option<(Excerpt, &'static str)>,
}

/// The line, or the part of a long line, that a span starts on.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub line: usize,
    pub column: usize,
    pub text: String,
    pub underline: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Issues {
    pub errors: Vec<Issue>,
    /// More than `errors.len()` when the list was cut.
    pub error_total: usize,
    pub warnings: Vec<Issue>,
}

impl From<Issue> for Issues {
    fn from(error: Issue) -> Self {
        Self { errors: vec![error], error_total: 1, warnings: Vec::new() }
    }
}

impl Issues {
    /// The one fault that stopped `source` from being read.
    pub fn fatal(source: &Source, diagnostic: Diagnostic) -> Self {
        let mut diagnostics = Diagnostics::default();
        diagnostics.push(diagnostic);
        diagnostics.into_issues(source, |_| "$".into())
    }

    pub fn extend(&mut self, other: Self) {
        self.errors.extend(other.errors);
        self.error_total += other.error_total;
        self.warnings.extend(other.warnings);
    }

    /// The value, or else its issues are added to these.
    pub fn take<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|issues| self.extend(issues.into())).ok()
    }

    /// These issues, if one is an error.
    pub fn into_result(self) -> Result<(), Self> {
        if self.error_total == 0 { Ok(()) } else { Err(self) }
    }

    /// Past a limit, warnings are only counted.
    pub fn warn_of(&mut self, warnings: impl IntoIterator<Item = Issue>) {
        let mut warnings = warnings.into_iter();
        self.warnings.extend(warnings.by_ref().take(KEPT_ERRORS));
        if let Some(next) = warnings.next() {
            let message = format!("{}; and {} more warnings", next.message, warnings.count());
            self.warnings.push(Issue { message, ..next });
        }
    }

    pub fn error(&mut self, issue: Issue) {
        self.errors.push(issue);
        self.error_total += 1;
    }

    pub fn with_path_prefix(mut self, prefix: &str) -> Self {
        for issue in self.errors.iter_mut().chain(&mut self.warnings) {
            issue.path.insert_str(0, prefix);
        }
        self
    }
}

/// Finds lines and columns by moving from the last place, so that ordered spans cost one pass.
struct Locator<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    column: usize,
}

impl Locator<'_> {
    fn move_to(&mut self, offset: usize) {
        let (bytes, range) = (self.text.as_bytes(), offset.min(self.offset)..offset.max(self.offset));
        let ends_a_line =
            |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        let (lines, forward, passed) =
            (range.clone().filter(ends_a_line).count(), offset >= self.offset, &self.text[range]);
        self.line = if forward { self.line + lines } else { self.line - lines };
        self.column = match (lines, forward) {
            (0, true) => self.column + passed.chars().count(),
            (0, false) => self.column - passed.chars().count(),
            _ => self.text[..offset].rsplit(['\n', '\r']).next().unwrap_or_default().chars().count() + 1,
        };
        self.offset = offset;
    }

    fn excerpt(&mut self, span: Span) -> Excerpt {
        let text = self.text;
        let start = text.floor_char_boundary(span.start);
        self.move_to(start);
        let end = text.floor_char_boundary(span.end.clamp(start, start + 2 * CONTEXT_BYTES));
        let window_start = text.floor_char_boundary(start.saturating_sub(2 * CONTEXT_BYTES));
        let before = match text[window_start..start].rsplit_once(['\n', '\r']) {
            Some((_, line)) => line.to_owned(),
            None if window_start == 0 => text[..start].to_owned(),
            None => format!("…{}", &text[text.floor_char_boundary(start - CONTEXT_BYTES)..start]),
        };
        let window_end = text.floor_char_boundary(end + CONTEXT_BYTES);
        let (rest, cut) = match text[start..window_end].split_once(['\n', '\r']) {
            Some((line, _)) => (line, ""),
            None => (&text[start..window_end], if window_end < text.len() { "…" } else { "" }),
        };
        let underline = before.len()..before.len() + rest.len().min(end - start);
        Excerpt { line: self.line, column: self.column, text: format!("{before}{rest}{cut}"), underline }
    }
}
