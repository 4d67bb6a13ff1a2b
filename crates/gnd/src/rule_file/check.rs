//! Reads the head and the base, and judges both under today's rules.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, Facts, Issues, Pool, Stored, Table};
use gnd_engine::{Finding, Program, RulePlan, Settings, Status, World, judge_all};
use gnd_report::{Baseline, Coverage, Judgement, Verdict};
use gnd_rules::rule_file::{Declared, FactsSpec, Planned, Side};
use gnd_sources::store::Store;
use gnd_sources::tables::Reader;

use super::loaded::{Loaded, issue};
use crate::base;
use crate::pipeline::Job;

struct Base {
    facts: Facts,
    description: Baseline,
    /// The columns that it lacks, each with the position of its facts.
    absent: HashSet<(usize, usize)>,
}

pub(super) fn run(job: &Job, loaded: &Loaded, issues: &mut Issues) -> Option<Judgement> {
    let (specs, store, mut pool) =
        (&loaded.file.facts[..], Store::Folder(loaded.folder.clone()), Pool::default());
    let mut reader = Reader::new(&store, &job.limits);
    let tables: Vec<_> =
        specs.iter().map(|spec| loaded.read(spec, &store, &mut reader, &mut pool, issues)).collect();
    let head = facts(tables.into_iter().map(|read| Some(read?.rows)))?;
    let base = job.baseline.as_ref().map(|given| {
        let mut found = Issues::default();
        let base = Base::read(job, loaded, given, &mut pool, &mut found);
        issues.extend(found.with_path_prefix(base::PREFIX));
        base
    });
    let base = base.map_or(Some(None), |read| read.map(Some))?;
    let shrinkages: Vec<_> =
        (0..specs.len()).map(|at| base.as_ref()?.shrinkage(at, &head, loaded, issues)).collect();

    // Facts that no rule is `in` are guarded by the rules that refer to them.
    let is_guarded_by = |rule: &Declared, at: usize| {
        rule.facts == at || loaded.file.rules.iter().all(|other| other.facts != at)
    };
    let shrinkage = |rule: &Declared| {
        let read = [rule.facts].into_iter().chain(rule.reads.iter().map(|&(facts, _)| facts));
        read.filter_map(|at| shrinkages[at].as_deref().filter(|_| is_guarded_by(rule, at))).next()
    };
    let mut side = Side { specs, facts: &head, pool: &mut pool };
    let planned: Vec<Planned> =
        loaded.file.rules.iter().map(|rule| rule.for_head(&mut side, shrinkage(rule))).collect();
    let findings = judge(job, planned.iter().map(|it| &it.rule.plan).collect(), &head, &mut pool);
    let mut in_base =
        base.iter().flat_map(|base| base.findings(job, loaded, &mut pool)).collect::<Vec<_>>().into_iter();
    let verdict = |(Planned { rule, mut notes, note_on_standing }, finding)| {
        let verdict = Verdict::new(Arc::new(rule), finding, in_base.next());
        notes.extend(note_on_standing.filter(|_| verdict.comparison().is_some_and(|it| it.standing > 0)));
        Verdict { notes, ..verdict }
    };
    let counted = |(spec, stored): (&FactsSpec, &Stored)| Coverage {
        name: spec.name.clone(),
        is_complete: true,
        facts: stored.rows.len(),
        reference: None,
    };
    Some(Judgement {
        verdicts: planned.into_iter().zip(findings).map(verdict).collect(),
        derivations: Vec::new(),
        coverage: specs.iter().zip(&head.0).map(counted).collect(),
        baseline: base.map(|base| base.description),
        pool,
        files: reader.files,
    })
}

fn facts(tables: impl Iterator<Item = Option<Table>>) -> Option<Facts> {
    tables
        .map(|rows| Some(Stored { rows: rows?, complete: true, ..Stored::default() }))
        .collect::<Option<_>>()
        .map(Facts)
}

fn judge(job: &Job, plans: Vec<&RulePlan>, facts: &Facts, pool: &mut Pool) -> Vec<Finding> {
    let world = World::derive(facts.clone(), &Program::default(), pool, &job.limits);
    judge_all(&plans, &world, pool, Settings { strict: false, join_rows: job.limits.join_rows })
}

/// Whether `path` leaves both folders for one place, so that the base would be compared with itself.
fn is_shared(path: &str, head: &Path, base: &Store) -> bool {
    let ups: PathBuf = Path::new(path)
        .components()
        .take_while(|part| matches!(part, Component::CurDir | Component::ParentDir))
        .collect();
    let is_same = |base: &Path, ups: &Path| {
        let [head, base] =
            [head, base].map(|folder| Path::new(".").join(folder).join(ups).canonicalize().ok());
        head == base
    };
    Path::new(path).is_absolute()
        || matches!(base, Store::Folder(base) if is_same(base, &ups) && !is_same(base, Path::new("")))
}

impl Base {
    fn read(job: &Job, loaded: &Loaded, given: &Path, pool: &mut Pool, issues: &mut Issues) -> Option<Self> {
        let store = base::store(given, &loaded.folder).map_err(|found| issues.extend(found)).ok()?;
        let mut reader = Reader::new(&store, &job.limits).with_digest();
        let (mut tables, mut absent, mut warnings) = (Vec::new(), HashSet::new(), Vec::new());
        for (at, spec) in loaded.file.facts.iter().enumerate() {
            let mut lacks = |what: String| {
                let warning = Diagnostic::warning(
                    "baseline:lacks",
                    spec.path_span,
                    format!("{what}, so the violations there are all new"),
                );
                warnings.push(warning.help("if that is not expected, check the path and --baseline"));
            };
            let read = match reader.read(spec, pool) {
                Err((_, flaw)) if flaw.code == "facts:unknown-part" => None,
                Err(found) => {
                    issues.error(issue(spec, found));
                    tables.push(None);
                    continue;
                }
                Ok(read) => read,
            };
            issues.warnings.extend(reader.warnings.drain(..).map(|found| issue(spec, found)));
            let has_no_past = is_shared(&spec.path, &loaded.folder, &store);
            match &read {
                None => lacks(format!("the base lacks {}", store.shown(&spec.path))),
                Some(_) if has_no_past => lacks("this path leads to the same files from the base".into()),
                Some(read) if !read.absent.is_empty() => {
                    lacks(format!(
                        "{} lacks {}",
                        read.first_file,
                        listed(read.absent.iter().map(|&at| quoted(&spec.columns[at].name)), "and")
                    ));
                }
                Some(_) => {}
            }
            let read = read.filter(|_| !has_no_past);
            let (rows, lacking) = read
                .map_or((Table::empty(spec.views.len() + 1), (0..spec.columns.len()).collect()), |read| {
                    (read.rows, read.absent)
                });
            absent.extend(lacking.into_iter().map(|column| (at, column)));
            tables.push(Some(rows));
        }
        issues.extend(loaded.placed(warnings));
        let description = Baseline { population: given.display().to_string(), sha256: reader.digest() };
        Some(Self { facts: facts(tables.into_iter())?, description, absent })
    }

    /// Says how the facts shrank, if by more than `max_shrink`. That, or without one losing over half, is also a warning.
    fn shrinkage(&self, at: usize, head: &Facts, loaded: &Loaded, issues: &mut Issues) -> Option<String> {
        let (spec, [before, now]) =
            (&loaded.file.facts[at], [&self.facts, head].map(|facts| facts.0[at].rows.len()));
        if before.saturating_sub(now) as f64 * 100.0 <= spec.max_shrink.unwrap_or(50.0) * before as f64 {
            return None;
        }
        let loss = format!("{} shrank from {before} rows to {now}", spec.name);
        let guard = if spec.max_shrink.is_none() { "; `max_shrink` makes such a loss fail" } else { "" };
        let warning = Diagnostic::warning("facts:shrank", spec.path_span, loss.clone());
        issues.extend(loaded.placed([warning.help(format!("check that the export is whole{guard}"))]));
        spec.max_shrink.map(|limit| format!("{loss}, by more than its `max_shrink` of {limit}%"))
    }

    fn gives_keys(&self, rule: &Declared) -> bool {
        rule.has_baseline && !rule.reads.iter().any(|column| self.absent.contains(column))
    }

    fn findings(&self, job: &Job, loaded: &Loaded, pool: &mut Pool) -> Vec<Finding> {
        let (rules, mut side) =
            (&loaded.file.rules, Side { specs: &loaded.file.facts, facts: &self.facts, pool });
        let plans: Vec<Option<RulePlan>> =
            rules.iter().map(|rule| self.gives_keys(rule).then(|| rule.for_base(&mut side))).collect();
        let mut findings = judge(job, plans.iter().flatten().collect(), &self.facts, pool).into_iter();
        let keyless = || Finding { status: Status::Held, subjects: 0, parts: Vec::new() };
        plans.iter().map(|plan| plan.as_ref().and_then(|_| findings.next()).unwrap_or_else(keyless)).collect()
    }
}
