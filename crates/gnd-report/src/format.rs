use std::io::{self, Write};

use crate::{
    Escape, Options, Report, csv, defused, github, gitlab, html, json, junit, markdown, sarif, text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Gitlab,
    Markdown,
    Html,
    Csv,
}

impl Format {
    /// Each with its name and what it is for.
    pub const ALL: [(Self, &str, &str); 9] = [
        (Self::Text, "text", "For a terminal or a log"),
        (Self::Json, "json", "For programs"),
        (Self::Sarif, "sarif", "SARIF 2.1.0, for code scanning"),
        (Self::Junit, "junit", "One test case for each rule"),
        (Self::Github, "github", "Annotations of a GitHub workflow"),
        (Self::Gitlab, "gitlab", "GitLab's Code Quality report"),
        (Self::Markdown, "markdown", "A comment on a pull request, or a job summary"),
        (Self::Html, "html", "One page that needs no network"),
        (Self::Csv, "csv", "Every offending row, for a spreadsheet"),
    ];

    /// Whether it needs [`Report::rooted_paths`].
    pub fn is_rooted(self) -> bool {
        !matches!(self, Self::Text | Self::Json)
    }

    /// The text leaves the issues of the inputs to [`text::write_issues`].
    pub fn write(self, report: &Report, options: Options, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text => text::write(report, options, out),
            Self::Json => defused(out, Escape::Json, |out| json::write(report, out)),
            Self::Sarif => defused(out, Escape::Json, |out| sarif::write(report, out)),
            Self::Junit => defused(out, Escape::Entity, |out| junit::write(report, options, out)),
            Self::Github => defused(out, Escape::Annotation, |out| github::write(report, out)),
            Self::Gitlab => defused(out, Escape::Json, |out| gitlab::write(report, out)),
            Self::Markdown => defused(out, Escape::Backslash, |out| markdown::write(report, options, out)),
            Self::Html => defused(out, Escape::Entity, |out| html::write(report, out)),
            Self::Csv => defused(out, Escape::Backslash, |out| csv::write(report, out)),
        }
    }
}
