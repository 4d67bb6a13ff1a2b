//! Facts that are the import graph of some source code.

use globset::{GlobBuilder, GlobSet};
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, Span};

use super::facts::FactsSpec;
use super::syntax::Facts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub language: Language,
    pub roots: Vec<(String, Span)>,
    pub exclude: GlobSet,
}

impl Language {
    /// Its key in the rule file.
    pub fn key(self) -> &'static str {
        ["python", "javascript", "rust"][self as usize]
    }

    /// What parts the segments of its modules' names.
    pub fn separator(self) -> &'static str {
        [".", "/", "::"][self as usize]
    }
}

impl Code {
    pub const COLUMNS: [&str; 6] = ["from", "to", "kind", "external", "file", "line"];

    /// One for each language that is named.
    pub(super) fn declared(written: &Facts, errors: &mut Diagnostics) -> Vec<Self> {
        let mut globs = Vec::new();
        for glob in written.exclude.iter().flat_map(|globs| &globs.0) {
            // As in `.gitignore`, a name without a `/` is left out at any depth.
            let plain = glob.0.trim_end_matches('/');
            let plain = if plain.contains('/') {
                plain.trim_start_matches("./").trim_start_matches('/').into()
            } else {
                format!("**/{plain}")
            };
            match [format!("{plain}/**"), plain]
                .map(|text| GlobBuilder::new(&text).literal_separator(true).build())
            {
                [Ok(inside), Ok(itself)] if !glob.0.starts_with('!') => globs.extend([inside, itself]),
                _ => errors.push(
                    Diagnostic::error("facts:glob", glob.span, "this is no valid glob")
                        .help("use `*`, `?`, `**`, `[ab]` and `{a,b}`"),
                ),
            }
        }
        let exclude = GlobSet::new(globs).unwrap_or_default();
        let named = [
            (Language::Python, &written.python),
            (Language::JavaScript, &written.javascript),
            (Language::Rust, &written.rust),
        ];
        let code = |(language, roots): (Language, &Option<super::syntax::Names>)| {
            let roots = roots.as_ref()?.0.iter().map(|root| (root.0.clone(), root.span)).collect();
            Some(Self { language, roots, exclude: exclude.clone() })
        };
        let all: Vec<Self> = named.into_iter().filter_map(code).collect();
        for (_, span) in all
            .iter()
            .flat_map(|code| &code.roots)
            .filter(|(root, _)| std::path::Path::new(root).is_absolute())
        {
            errors.push(
                Diagnostic::error("rules:setting", *span, "source code cannot be at an absolute path")
                    .help("write the path from the rule file's folder"),
            );
        }
        all
    }

    /// The columns of an import graph are known before any file is read.
    pub(super) fn check_columns(spec: &FactsSpec, errors: &mut Diagnostics) {
        for column in spec.columns.iter().filter(|column| {
            spec.code.is_some() && !Self::COLUMNS.contains(&column_key(&column.name).as_str())
        }) {
            let mut error = Diagnostic::error(
                "rules:unknown-column",
                column.span,
                format!("an import graph has no column {}", quoted(&column.name)),
            );
            error = match ["top", "lazy", "type", "test"].contains(&column.name.as_str()) {
                true => error.help(format!("text is written in single quotes: `kind = '{}'`", column.name)),
                false => error.suggest(&column.name, Self::COLUMNS),
            };
            errors.push(error);
        }
    }
}
