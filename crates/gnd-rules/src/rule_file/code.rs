//! Facts that are the import graph of some source code.

use globset::{Glob, GlobBuilder, GlobSet};
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::Spanned;

use super::facts::FactsSpec;
use super::graph_rules::Pattern;
use super::syntax::{Facts, Names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub language: Language,
    /// Paths or globs.
    pub roots: Vec<(String, Span)>,
    pub exclude: GlobSet,
    /// Names that imports start with, each with the paths that it stands for.
    pub aliases: Vec<(String, Vec<String>)>,
    /// The packages that are known without a manifest. A `*` in one is any text.
    pub external: Vec<String>,
    /// Those of the rules on it. They tell a move that renames a layer from one that enters it.
    pub patterns: Vec<Pattern>,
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

    /// The one name of a module that code may spell in two ways, as `fs` and `node:fs`.
    pub fn canonical(self, name: &str) -> &str {
        const ONLY_WITH_SCHEME: [&str; 5] = ["test", "test/reporters", "sqlite", "sea", "quic"];
        let bare = name.strip_prefix("node:").filter(|_| self == Self::JavaScript);
        bare.filter(|bare| !bare.is_empty() && !ONLY_WITH_SCHEME.contains(bare)).unwrap_or(name)
    }
}

impl Code {
    pub const COLUMNS: [&str; 6] = ["from", "to", "kind", "external", "file", "line"];

    /// The code at `roots`, without settings.
    pub fn at(language: Language, roots: &[String]) -> Self {
        let roots = roots.iter().map(|root| (root.clone(), Span::default())).collect();
        Self {
            language,
            roots,
            exclude: GlobSet::empty(),
            aliases: Vec::new(),
            external: Vec::new(),
            patterns: Vec::new(),
        }
    }

    /// One for each language that is named.
    pub(super) fn declared(written: &Facts, errors: &mut Diagnostics) -> Vec<Self> {
        let mut globs = Vec::new();
        for glob in written.exclude.iter().flat_map(|globs| &globs.0) {
            match Self::excluding(&glob.0) {
                Some(pair) => globs.extend(pair),
                None => errors.push(
                    Diagnostic::error(ErrorCode::FactsGlob, glob.span, "this is no valid glob")
                        .help("use `*`, `?`, `**`, `[ab]` and `{a,b}`"),
                ),
            }
        }
        let exclude = GlobSet::new(globs).unwrap_or_default();
        let written_aliases = || written.alias.iter().flat_map(|pairs| &pairs.0);
        let alias = |(name, paths): &(Spanned<String>, Names)| {
            (name.value.clone(), paths.0.iter().map(|path| path.0.clone()).collect())
        };
        let aliases: Vec<_> = written_aliases().map(alias).collect();
        let external: Vec<_> =
            written.external.iter().flat_map(|it| &it.0).map(|name| name.0.clone()).collect();
        let named = [
            (Language::Python, &written.python),
            (Language::JavaScript, &written.javascript),
            (Language::Rust, &written.rust),
        ];
        let code = |(language, roots): (Language, &Option<Names>)| {
            let roots = roots.as_ref()?.0.iter().map(|root| (root.0.clone(), root.span)).collect();
            Some(Self {
                language,
                roots,
                exclude: exclude.clone(),
                aliases: aliases.clone(),
                external: external.clone(),
                patterns: Vec::new(),
            })
        };
        let all: Vec<Self> = named.into_iter().filter_map(code).collect();
        let roots = all.iter().flat_map(|code| &code.roots).map(|(root, span)| (root, *span));
        let targets = written_aliases().flat_map(|(_, paths)| &paths.0).map(|path| (&path.0, path.span));
        for (path, span) in roots.chain(targets) {
            if std::path::Path::new(path).is_absolute() {
                let error = Diagnostic::error(
                    ErrorCode::RulesSetting,
                    span,
                    "source code cannot be at an absolute path",
                );
                errors.push(error.help("write the path from the rule file's folder"));
            }
        }
        all
    }

    /// What one entry of `exclude` matches: a path, and all below it.
    pub fn excluding(glob: &str) -> Option<[Glob; 2]> {
        let plain = Some(glob.trim_end_matches('/')).filter(|glob| !glob.starts_with('!'))?;
        // As in `.gitignore`, a name without a `/` is left out at any depth.
        let plain = match plain.contains('/') {
            true => plain.trim_start_matches("./").trim_start_matches('/').into(),
            false => format!("**/{plain}"),
        };
        let build = |text: &str| GlobBuilder::new(text).literal_separator(true).build().ok();
        Some([build(&format!("{plain}/**"))?, build(&plain)?])
    }

    /// The columns of an import graph are known before any file is read.
    pub(super) fn check_columns(spec: &FactsSpec, errors: &mut Diagnostics) {
        for column in spec.columns.iter().filter(|column| {
            spec.code.is_some() && !Self::COLUMNS.contains(&column_key(&column.name).as_str())
        }) {
            let mut error = Diagnostic::error(
                ErrorCode::RulesUnknownColumn,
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
