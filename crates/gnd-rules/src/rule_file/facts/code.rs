//! Validates facts that are the import graph of some source code.

use globset::GlobSet;
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_facts::{Code, FactsSpec, Language};

use super::FactsSettings;
use crate::rule_file::syntax::Names;

pub(super) fn declare(
    language: &'static Language,
    roots: &Names,
    written: &FactsSettings,
    errors: &mut Diagnostics,
) -> Code {
    let mut globs = Vec::new();
    for glob in written.exclude.iter().flat_map(|globs| &globs.0) {
        let help = "use `*`, `?`, `**`, `[ab]` and `{a,b}`";
        let pair = Code::excluding(&glob.0)
            .or_else(|| errors.error(ErrorCode::FactsGlob, glob.span, "this is no valid glob", help));
        globs.extend(pair.into_iter().flatten());
    }
    let aliases = || written.alias.iter().flat_map(|pairs| &pairs.0);
    let paths = roots.0.iter().chain(aliases().flat_map(|(_, paths)| &paths.0));
    for path in paths.filter(|path| std::path::Path::new(&path.0).is_absolute()) {
        let help = "write the path from the rule file's folder";
        errors.report(ErrorCode::RulesSetting, path.span, "source code cannot be at an absolute path", help);
    }
    let texts = |names: &Names| Vec::from_iter(names.0.iter().map(|name| name.0.clone()));
    Code {
        language,
        roots: roots.0.iter().map(|root| (root.0.clone(), root.span)).collect(),
        exclude: GlobSet::new(globs).unwrap_or_default(),
        aliases: aliases().map(|(name, paths)| (name.value.clone(), texts(paths))).collect(),
        external: written.external.as_deref().map(texts).unwrap_or_default(),
        patterns: Vec::new(),
    }
}

/// The columns of an import graph are known before any file is read.
pub(in crate::rule_file) fn check_columns(spec: &FactsSpec, errors: &mut Diagnostics) {
    let columns = spec.columns.iter().filter(|_| spec.code().is_some());
    for column in columns.filter(|column| !Code::COLUMNS.contains(&column_key(&column.name).as_str())) {
        let message = format!("an import graph has no column {}", quoted(&column.name));
        let error = Diagnostic::error(ErrorCode::RulesUnknownColumn, column.span, message);
        errors.push(match ["top", "lazy", "type", "test"].contains(&column.name.as_str()) {
            true => error.help(format!("text is written in single quotes: `kind = '{}'`", column.name)),
            false => error.suggest(&column.name, Code::COLUMNS),
        });
    }
}
