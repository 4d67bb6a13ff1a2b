//! Validates facts that are the import graph of some source code.

use globset::GlobSet;
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_facts::{Code, FactsOrigin, FactsSpec, Form, Language, PerFacts};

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
        has_each_specifier: false,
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

fn view_of(spec: &FactsSpec, name: &str, views: impl IntoIterator<Item = usize>) -> Option<usize> {
    views.into_iter().find(|&view| column_key(&spec.columns[spec.views[view].column].name) == name)
}

/// Gives an edge a row for each way in which it is written, in the graphs whose `specifier` is read.
pub(in crate::rule_file) fn keep_specifiers(facts: &mut PerFacts<FactsSpec>) {
    let mentions_it = |spec: &&FactsSpec| {
        spec.query.as_ref().is_some_and(|it| it.text.to_lowercase().contains("specifier"))
    };
    let queried = Vec::from_iter(facts.iter().filter(mentions_it).flat_map(FactsSpec::inputs));
    for spec in facts {
        let is_read = queried.contains(&spec.id) || view_of(spec, "specifier", 0..spec.views.len()).is_some();
        let (FactsOrigin::Code(code), true) = (&mut spec.origin, is_read) else { continue };
        code.has_each_specifier = true;
        for name in Code::IDENTITY {
            let column = spec.column(name, spec.path_span);
            spec.view(column, Form::Canonical);
        }
    }
}

/// The views that tell edges apart, if an edge has several rows and a rule with the views `read` cannot tell those apart.
pub(in crate::rule_file) fn identity_views(spec: &FactsSpec, read: &[usize]) -> Option<Vec<usize>> {
    spec.code().filter(|code| {
        code.has_each_specifier && view_of(spec, "specifier", read.iter().copied()).is_none()
    })?;
    Code::IDENTITY.iter().map(|name| view_of(spec, name, 0..spec.views.len())).collect()
}
