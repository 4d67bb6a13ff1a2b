//! The one path: validate, plan, read the facts, derive, evaluate, compare with the base.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gnd_console::{Progress, guarded};
use gnd_core::cell::Instant;
use gnd_core::{Diagnostic, ErrorCode, Facts, Issues, Limits, Pool, Source, sha256_hex};
use gnd_document::read_source;
use gnd_engine::{Settings, Spellings, Status, World, judge_all, place};
use gnd_report::{Baseline, Body, Coverage, Judgement, Report, Request, Resolved, Tool, Verdict};
use gnd_rules::Rule;
use gnd_rules::model::Model;
use gnd_sources::store::Revision;
use gnd_sql::Databases;

use crate::load::{Loaded, Parsed};
use crate::{base, redact, rule_file};

const NO_POPULATION: ErrorCode = ErrorCode::CheckNoPopulation;
pub(crate) const OWN_BASE: ErrorCode = ErrorCode::CheckOwnBase;
/// The command line turns these issues into usage errors.
pub(crate) const USAGE_ERRORS: [ErrorCode; 2] = [NO_POPULATION, OWN_BASE];

pub(crate) const QUERY_SECONDS: u64 = 3600;

#[derive(Clone, Debug)]
pub(crate) struct Job {
    /// A model or a rule file.
    pub(crate) model: PathBuf,
    /// For a rule file, the folder that its paths are relative to.
    pub(crate) population: Option<PathBuf>,
    pub(crate) only_validates: bool,
    pub(crate) baseline: Option<PathBuf>,
    pub(crate) takes_a_snapshot: bool,
    pub(crate) resolved: Resolved,
    pub(crate) rule_ids: bool,
    pub(crate) allow_vacuous: bool,
    pub(crate) strict: bool,
    pub(crate) unredacted: bool,
    /// In place of the clock.
    pub(crate) now: Option<Instant>,
    pub(crate) limits: Limits,
    /// For each query of a database.
    pub(crate) query_seconds: u64,
    pub(crate) progress: Progress,
}

impl Job {
    pub(crate) fn new(model: PathBuf) -> Self {
        let (population, only_validates, baseline, rule_ids, allow_vacuous, strict, unredacted, now) =
            Default::default();
        Self {
            model,
            population,
            only_validates,
            baseline,
            takes_a_snapshot: false,
            resolved: Resolved::default(),
            rule_ids,
            allow_vacuous,
            strict,
            unredacted,
            now,
            limits: Limits::DEFAULT,
            query_seconds: QUERY_SECONDS,
            progress: Progress::default(),
        }
    }

    /// The baseline, if it is a file or a pipe. For a rule file, that is a snapshot.
    pub(crate) fn snapshot(&self) -> Option<&Path> {
        self.baseline
            .as_deref()
            .filter(|path| Revision::named_by(path).is_none() && path.exists() && !path.is_dir())
    }

    /// None is connected yet.
    pub(crate) fn databases(&self) -> Databases {
        Databases::new(Duration::from_secs(self.query_seconds))
    }

    /// A report that nothing has been found for yet.
    pub(crate) fn report(&self) -> Report {
        let request = Request {
            tool: Tool::Gnd,
            model: self.model.display().to_string(),
            population: self.population.as_ref().map(|path| path.display().to_string()),
            rule_ids: self.rule_ids || self.allow_vacuous || self.baseline.is_some(),
            allow_vacuous: self.allow_vacuous,
            resolved: self.resolved,
            strict: self.strict,
            unredacted: self.unredacted,
            is_rule_file: false,
            names_population: self.population.is_some(),
            flags: self.flags(),
        };
        let (model, issues, rooted_paths, inputs) = Default::default();
        Report { request, model, issues, body: Body::Refused, rooted_paths, inputs }
    }

    /// What must be typed to run it again. `--unredacted` is left for each run to choose.
    fn flags(&self) -> Vec<String> {
        let limits =
            |it: Limits| [it.file_bytes, it.depth as u64, it.alias_nodes, it.join_rows, it.derived_facts];
        let names = [
            "--max-file-bytes",
            "--max-depth",
            "--max-alias-nodes",
            "--max-join-rows",
            "--max-derived-facts",
        ];
        let limits = names.into_iter().zip(limits(self.limits).into_iter().zip(limits(Limits::DEFAULT)));
        let valued = [
            ("--baseline", self.baseline.as_ref().map(|base| base.display().to_string())),
            (
                "--query-timeout",
                (self.query_seconds != QUERY_SECONDS).then(|| self.query_seconds.to_string()),
            ),
            ("--now", self.now.map(|now| now.to_string())),
        ];
        let valued = valued
            .into_iter()
            .chain(limits.map(|(name, (own, usual))| (name, (own != usual).then(|| own.to_string()))));
        let valued = valued.filter_map(|(name, value)| Some((name, value?))).flat_map(|(name, value)| {
            match value.starts_with('-') {
                true => vec![format!("{name}={value}")],
                false => vec![name.into(), value],
            }
        });
        let switches = [
            ("--rule-ids", self.rule_ids),
            ("--allow-vacuous", self.allow_vacuous),
            ("--strict", self.strict),
        ];
        let switches = switches.into_iter().filter(|switch| switch.1).map(|switch| switch.0);
        valued.chain(switches.chain(self.resolved.flag()).map(Into::into)).collect()
    }
}

pub(crate) fn run(job: &Job) -> Report {
    guarded(job.report(), |report| {
        report.inputs.extend([&job.model].into_iter().chain(&job.population).chain(&job.baseline).cloned());
        let parsed = Parsed::new(job);
        report.model.line_ends = parsed.iter().flat_map(|parsed| parsed.source.line_ends()).collect();
        if rule_file::is_meant(job, parsed.as_ref().ok()) {
            return rule_file::run(job, parsed, report);
        }
        let source = Source::new(report.request.model.clone(), String::new());
        if job.population.is_none() && !job.only_validates {
            let error = Diagnostic::error(NO_POPULATION, None, "a model needs a <POPULATION>");
            report
                .issues
                .extend(Issues::fatal(&source, error.help("`gnd validate <MODEL>` checks it alone")));
            return None;
        }
        if let Some(flag) = job.resolved.flag() {
            let error = Diagnostic::error(
                ErrorCode::CheckBaselineUnsupported,
                None,
                format!("{flag} is for the snapshot of a rule file"),
            );
            report.issues.extend(Issues::fatal(&source, error.help("check a model without it")));
            return None;
        }
        let loaded = Loaded::from_parsed(job, parsed, report)?;
        let Some(head) = &job.population else { return Some(loaded.summary()) };
        if let Some(refusal) = report.request.rule_ids.then(|| refusal(job, &loaded.model)).flatten() {
            report.request.rule_ids = false;
            report.issues.extend(Issues::fatal(&source, refusal.path("model")));
            return None;
        }
        check(job, &loaded, head, &mut report.issues)
    })
}

/// Why report version 15 cannot describe this check, if it cannot.
fn refusal(job: &Job, model: &Model) -> Option<Diagnostic> {
    let features = [
        (model.is_temporal, "temporal terms"),
        (!model.redactions.is_empty(), "a redaction policy"),
        (!model.references.is_empty(), "reference populations"),
    ];
    if let Some((_, feature)) = features.into_iter().find(|&(is_used, _)| is_used) {
        let error = Diagnostic::error(
            ErrorCode::CheckRuleIdsUnsupported,
            None,
            format!("report version 15 cannot describe a model with {feature}"),
        );
        return Some(error.help("check it without --rule-ids, --baseline and --allow-vacuous, or move those rules to a model of their own"));
    }
    (job.baseline.is_some() && !model.derivations.is_empty()).then(|| {
        Diagnostic::error(
            ErrorCode::CheckBaselineUnsupported,
            None,
            "a model with structured derivations cannot be checked against a baseline",
        )
        .help("use --rule-ids without --baseline, or move the derivations to a model of their own")
    })
}

pub(crate) fn check(job: &Job, loaded: &Loaded, head: &Path, issues: &mut Issues) -> Option<Body> {
    let (model, mut pool) = (&loaded.model, loaded.model.pool.clone());
    job.progress.stage(&format!("reading {}", head.display()));
    let (facts, ()) =
        loaded.population(job, read_source(head, &job.limits), &mut pool, "", issues, |_| ())?;
    let base = match &job.baseline {
        None => None,
        Some(given) => {
            job.progress.stage(&format!("reading {}", given.display()));
            let describe = |source: &Source| Baseline {
                population: given.display().to_string(),
                sha256: sha256_hex(source.bytes()),
                is_snapshot: false,
            };
            Some(loaded.population(
                job,
                base::population(given, head, &job.limits),
                &mut pool,
                base::PREFIX,
                issues,
                describe,
            )?)
        }
    };
    job.progress.stage("judging");
    let files = vec![head.display().to_string()];
    Some(Body::Judged(Box::new(Judgement { files, ..judge(job, model, pool, facts, base) })))
}

fn judge(
    job: &Job,
    model: &Model,
    mut pool: Pool,
    head: Facts,
    base: Option<(Facts, Baseline)>,
) -> Judgement {
    let coverage = model.vocabulary.fact_types.iter().zip(&head.0).map(|(fact_type, stored)| Coverage {
        name: fact_type.id.clone(),
        is_complete: stored.complete,
        facts: stored.rows.len(),
        reference: fact_type.owner.map(|owner| model.references[owner].id.clone()),
        details: Vec::new(),
    });
    let (coverage, (base, baseline)) = (coverage.collect(), base.unzip());
    let mut derive = |mut facts| {
        let spellings = model.moments.unify(&mut facts, &model.program, &pool);
        (World::derive(facts, &model.program, &mut pool, &job.limits), spellings)
    };
    let in_head = derive(head.clone());
    let in_base = base.map(derive);
    let verdicts = |rules: &[std::sync::Arc<Rule>], strict| {
        let plans: Vec<_> = rules.iter().map(|rule| &rule.plan).collect();
        let findings = |(world, spellings): &(World, Spellings)| {
            let join_rows = job.limits.join_rows;
            let mut findings = judge_all(&plans, world, &pool, Settings { strict, join_rows });
            for (finding, plan) in findings.iter_mut().zip(&plans) {
                spellings.restore(finding, plan, world, &pool, join_rows);
            }
            findings
        };
        let mut in_base = in_base.iter().flat_map(findings);
        let verdict = |(rule, finding)| Verdict::new(rule, finding, in_base.next());
        rules.iter().cloned().zip(findings(&in_head)).map(verdict).collect()
    };
    // An empty claim that nothing follows is a true one, so a derivation is never vacuous.
    let (verdicts, derivations) = (verdicts(&model.rules, job.strict), verdicts(&model.derivations, false));
    let mut judgement = Judgement { verdicts, derivations, coverage, baseline, pool, files: Vec::new() };
    let (world, spellings) = in_head;
    let facts = spellings.written(world.facts);
    if redact::applies(job, model) {
        redact::conceal(&mut judgement, model, &head, &facts);
    }
    // After redaction, so that no place points at a hidden value.
    for Verdict { rule, finding, .. } in judgement.verdicts.iter_mut().chain(&mut judgement.derivations) {
        if finding.status == Status::Broken {
            finding.parts.iter_mut().for_each(|part| place(part, &rule.plan, &facts));
        }
    }
    judgement
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_report_with_exit_70() {
        let report =
            guarded(Job::new("model.yaml".into()).report(), |_| panic!("index {} is out of range", 7));
        assert_eq!(report.outcome().exit_code(), 70);
        assert!(matches!(report.body, Body::Fault(message) if message == "index 7 is out of range"));
    }
}
