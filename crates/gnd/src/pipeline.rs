//! The one path: validate, plan, read the facts, evaluate, compare with the base.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gnd_core::{Facts, Issues, Limits, Pool, Source, sha256_hex};
use gnd_document::read_source;
use gnd_engine::{Settings, compare, judge_all};
use gnd_report::{Baseline, Body, Coverage, InBase, Judgement, Report, Request, Verdict};
use gnd_rules::model::Model;
use gnd_sources::population;

#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub(crate) model: PathBuf,
    /// Without one, the model is only validated.
    pub(crate) population: Option<PathBuf>,
    pub(crate) baseline: Option<PathBuf>,
    pub(crate) rule_ids: bool,
    pub(crate) allow_vacuous: bool,
    pub(crate) strict: bool,
    pub(crate) limits: Limits,
}

impl Job {
    pub(crate) fn validation(model: PathBuf) -> Self {
        let (population, baseline, rule_ids, allow_vacuous, strict) = Default::default();
        Self { model, population, baseline, rule_ids, allow_vacuous, strict, limits: Limits::DEFAULT }
    }
}

pub(crate) fn run(job: &Job) -> Report {
    let request = Request {
        model: job.model.display().to_string(),
        population: job.population.as_ref().map(|path| path.display().to_string()),
        rule_ids: job.rule_ids || job.allow_vacuous || job.baseline.is_some(),
        allow_vacuous: job.allow_vacuous,
        strict: job.strict,
    };
    let mut run = Run { job, model_digest: None, issues: Issues::default() };
    let body = guarded(|| run.body().unwrap_or(Body::Refused));
    Report { request, model_digest: run.model_digest, issues: run.issues, body }
}

/// A fault of ours must not look like a verdict.
fn guarded(body: impl FnOnce() -> Body) -> Body {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let message =
            payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Body::Fault(message.unwrap_or("unknown cause").into())
    })
}

struct Run<'a> {
    job: &'a Job,
    model_digest: Option<String>,
    issues: Issues,
}

impl Run<'_> {
    /// `None` once a file has been refused.
    fn body(&mut self) -> Option<Body> {
        let (job, limits) = (self.job, &self.job.limits);
        let mut model = self.load(&job.model, "", |source| Model::load(source, limits))?;
        self.model_digest = Some(model.digest.clone());
        let Some(head) = &job.population else {
            let (object_types, fact_types) =
                (model.vocabulary.object_types.len(), model.vocabulary.fact_types.len());
            return Some(Body::Valid { object_types, fact_types, rules: model.rules.len() });
        };
        let mut pool = std::mem::take(&mut model.pool);
        let head = self.load(head, "", |source| population::read(source, &model, &mut pool, limits))?;
        let base = match &job.baseline {
            None => None,
            Some(path) => Some(self.load(path, "baseline:", |source| {
                let read = || population::read(source, &model, &mut pool, limits);
                let ((facts, issues), sha256) = rayon::join(read, || sha256_hex(source.bytes()));
                (facts.map(|facts| (facts, Baseline { population: source.name.clone(), sha256 })), issues)
            })?),
        };
        Some(Body::Judged(Box::new(judge(job, model, pool, &head, base))))
    }

    fn load<T>(
        &mut self,
        path: &Path,
        prefix: &str,
        read: impl FnOnce(&Source) -> (Option<T>, Issues),
    ) -> Option<T> {
        let (loaded, issues) =
            read_source(path, &self.job.limits).map_or_else(|issues| (None, issues), |source| read(&source));
        self.issues.extend(issues.with_path_prefix(prefix));
        loaded
    }
}

fn judge(job: &Job, model: Model, pool: Pool, head: &Facts, base: Option<(Facts, Baseline)>) -> Judgement {
    let plans: Vec<_> = model.rules.iter().map(|rule| &rule.plan).collect();
    let findings = |facts| {
        judge_all(&plans, facts, &pool, Settings { strict: job.strict, join_rows: job.limits.join_rows })
    };
    let (in_head, in_base) = (findings(head), base.as_ref().map(|(facts, _)| findings(facts)));
    let mut in_base = in_base.into_iter().flatten();
    let verdicts = model.rules.into_iter().zip(in_head).map(|(rule, finding)| {
        let in_base = in_base
            .next()
            .map(|in_base| InBase { comparison: compare(&finding, &in_base), finding: in_base });
        Verdict { rule, finding, in_base }
    });
    let coverage = model.vocabulary.fact_types.into_iter().zip(&head.0).map(|(fact_type, stored)| Coverage {
        name: fact_type.id,
        is_complete: stored.complete,
        facts: stored.rows.len(),
    });
    Judgement {
        verdicts: verdicts.collect(),
        coverage: coverage.collect(),
        baseline: base.map(|(_, baseline)| baseline),
        pool,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_report_with_exit_70() {
        let body = guarded(|| panic!("index {} is out of range", 7));
        let report =
            Report { request: Request::default(), model_digest: None, issues: Issues::default(), body };
        assert_eq!(report.outcome().exit_code(), 70);
        assert!(matches!(report.body, Body::Fault(message) if message == "index 7 is out of range"));
    }
}
