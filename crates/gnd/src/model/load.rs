//! Reads a model with its reference populations, and populations under it.

use std::path::{Path, PathBuf};

use gnd_core::words::counted;
use gnd_core::{Diagnostic, ErrorCode, Facts, Issues, Pool, Source, Table, column, sha256_hex};
use gnd_document::read_source;
use gnd_report::{Body, ModelTraits, Report};
use gnd_rules::model::{Model, Reference};
use gnd_rules::population;

use super::redact;
use crate::job::{Job, Parsed};

pub(crate) struct LoadedModel {
    pub(crate) model: Model,
    /// The facts of each reference population. Their texts are in the model's pool.
    fixed: Vec<Facts>,
}

/// What `read` makes of a file, and all that is wrong with it.
fn read_file<F, T>(
    file: Result<F, Issues>,
    read: impl FnOnce(&F) -> (Option<T>, Issues),
) -> (Option<T>, Issues) {
    file.map_or_else(|issues| (None, issues), |file| read(&file))
}

impl LoadedModel {
    pub(crate) fn new(job: &Job, report: &mut Report) -> Option<Self> {
        Self::from_parsed(job, Parsed::new(job), report)
    }

    /// Also tells the report what kind of model it is about.
    pub(crate) fn from_parsed(
        job: &Job,
        parsed: Result<Parsed, Issues>,
        report: &mut Report,
    ) -> Option<Self> {
        let (model, issues) = read_file(parsed, |parsed| Model::load(&parsed.source, &parsed.tree));
        report.issues.extend(issues);
        let mut model = model?;
        report.model = ModelTraits {
            digest: None,
            is_temporal: model.is_temporal,
            has_derivations: !model.derivations.is_empty(),
            redactions: model.redactions.clone(),
            references: model.references.clone(),
            line_ends: std::mem::take(&mut report.model.line_ends),
        };
        report.inputs.extend(model.references.iter().map(|it| job.model.with_file_name(&it.path)));
        let mut pool = std::mem::take(&mut model.pool);
        let read = |(owner, reference): (usize, &Reference)| {
            let (facts, issues) = read_reference(job, &model, owner, &mut pool);
            report.issues.extend(
                redact::issues(job, &model, issues).with_path_prefix(&format!("reference:{}:", reference.id)),
            );
            facts
        };
        let fixed: Vec<Option<Facts>> = model.references.iter().enumerate().map(read).collect();
        let fixed = fixed.into_iter().collect::<Option<_>>()?;
        (model.pool, report.model.digest) = (pool, Some(model.digest.clone()));
        Some(Self { model, fixed })
    }

    pub(crate) fn summary(&self) -> Body {
        let Model { vocabulary, rules, derivations, .. } = &self.model;
        let counts = [
            counted(vocabulary.object_types.len(), "object type", "object types"),
            counted(vocabulary.fact_types.len(), "fact type", "fact types"),
            counted(rules.len() + derivations.len(), "rule", "rules"),
        ];
        Body::Valid(counts.join(", "))
    }

    /// The facts of a file together with the fixed ones, and what `describe` says of the file.
    pub(crate) fn population<T>(
        &self,
        job: &Job,
        file: Result<Source, Issues>,
        pool: &mut Pool,
        prefix: &str,
        issues: &mut Issues,
        describe: impl FnOnce(&Source) -> T,
    ) -> Option<(Facts, T)> {
        let (read, found) = read_file(file, |source| {
            let (facts, issues) = population::read(source, &self.model, None, pool, &job.limits);
            (facts.map(|facts| (facts, describe(source))), issues)
        });
        issues.extend(redact::issues(job, &self.model, found).with_path_prefix(prefix));
        let (mut facts, description) = read?;
        self.fixed.iter().for_each(|fixed| add(&mut facts, fixed));
        Some((facts, description))
    }
}

fn read_reference(job: &Job, model: &Model, owner: usize, pool: &mut Pool) -> (Option<Facts>, Issues) {
    let Reference { path, sha256, .. } = &model.references[owner];
    let refuse = |path: &Path, error| {
        (None, Issues::fatal(&Source::new(path.display().to_string(), String::new()), error))
    };
    let mut whole: PathBuf = job.model.parent().unwrap_or(Path::new("")).into();
    for part in path.split('/') {
        whole.push(part);
        if whole.is_symlink() {
            let message = "a reference population cannot lie behind a symbolic link";
            let error = Diagnostic::error(ErrorCode::ReferenceSymlink, None, message);
            return refuse(&whole, error.help("put the file itself inside the model's folder"));
        }
    }
    read_file(read_source(&whole, &job.limits), |source| match sha256_hex(source.bytes()) {
        digest if digest == *sha256 => population::read(source, model, Some(owner), pool, &job.limits),
        digest => {
            let message = "this is not the file that the model pins";
            let error = Diagnostic::error(ErrorCode::ReferenceDigestMismatch, None, message);
            let help = format!("restore it, line ends too, or set `sha256: {digest}` in the model");
            refuse(&whole, error.help(help))
        }
    })
}

/// Each fact type has one owner, so only the lists of instances can have rows on both sides.
fn add(facts: &mut Facts, fixed: &Facts) {
    for (own, fixed) in facts.0.iter_mut().zip(&fixed.0) {
        own.complete |= fixed.complete;
        own.opaque_columns.extend(fixed.opaque_columns.clone());
        if !fixed.rows.is_empty() {
            let pairs = own.rows.columns().iter().zip(fixed.rows.columns());
            let columns = pairs.map(|(own, fixed)| column([&own[..], fixed].concat()));
            own.rows = Table::new(columns.collect(), own.rows.len() + fixed.rows.len());
        }
    }
}
