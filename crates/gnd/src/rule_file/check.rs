//! Reads the head and the base, and judges both under today's rules.

use std::sync::Arc;

use gnd_core::words::counted;
use gnd_core::{Issues, Pool};
use gnd_engine::{Finding, blame};
use gnd_report::{Coverage, Judgement, Report, Resolved, Verdict};
use gnd_rules::rule_file::Planned;

use super::earlier::{Base, Earlier, Reread};
use super::head::Head;
use super::loaded::Loaded;
use super::shrinkage::Shrinkage;
use super::snapshot::Snapshot;
use crate::base;
use crate::pipeline::Job;

pub(super) fn run(job: &Job, loaded: &Loaded, report: &mut Report) -> Option<Judgement> {
    let (specs, mut pool) = (&loaded.file.facts[..], Pool::default());
    // A bad snapshot is refused before any table is read.
    let stored = job.snapshot().map(|path| Snapshot::read(path, &job.limits, &mut pool)).transpose();
    let stored = stored.map_err(|found| report.issues.extend(found.with_path_prefix(base::PREFIX))).ok()?;
    let (head, mut found) = (Head::read(job, loaded, &mut pool, report)?, Issues::default());
    let (base, baseline) = match stored {
        Some((snapshot, baseline)) => Some((Base::Stored(snapshot), baseline)),
        None => Reread::read(job, loaded, &head, &mut pool, &mut found)
            .map(|(base, baseline)| (Base::Reread(base), baseline)),
    }
    .unzip();
    report.issues.extend(found.with_path_prefix(base::PREFIX));
    if base.is_some() != job.baseline.is_some() {
        return None;
    }
    let before = base.as_ref().map_or(vec![None; specs.len()], |base| base.rows(loaded));
    let shrinkage = Shrinkage::new(&before, &head.state, loaded);
    let judged = head.judge(job, loaded, &shrinkage, &mut pool);
    let mut earlier = base.as_ref().map(|base| base.findings(job, loaded, &mut pool)).into_iter().flatten();
    let mut verdicts = Vec::new();
    for (rule, (planned, finding)) in loaded.file.rules.iter().zip(judged) {
        let resolves_keys = shrinkage.resolves_keys(rule, &finding);
        verdicts.push(Verdict { resolves_keys, ..verdict(planned, finding, earlier.next(), &pool) });
    }
    report.issues.extend(shrinkage.unreported(loaded, &verdicts));
    if let (Resolved::Prune, Some(Base::Stored(snapshot)), Some(path)) = (job.resolved, base, job.snapshot())
    {
        snapshot.prune(path, job, loaded, &verdicts).map_err(|issues| report.issues.extend(issues)).ok()?;
    }
    Some(Judgement {
        verdicts,
        derivations: Vec::new(),
        coverage: (0..specs.len()).map(|facts| coverage(facts, loaded, &head)).collect(),
        baseline,
        pool,
        files: head.files,
    })
}

fn verdict(
    Planned { rule, mut notes, note_on_standing }: Planned,
    finding: Finding,
    earlier: Option<Earlier>,
    pool: &Pool,
) -> Verdict {
    let (in_base, edges) = earlier.map(|it| (it.finding, it.edges)).unzip();
    let mut verdict = Verdict::new(Arc::new(rule), finding, in_base);
    if let Some(in_base) = &mut verdict.in_base {
        in_base.comparison.compare_figures(&verdict.finding, &in_base.finding, pool);
    }
    notes.extend(note_on_standing.filter(|_| verdict.comparison().is_some_and(|it| it.standing > 0)));
    let marked = verdict.finding.parts.first().zip(verdict.comparison().and_then(|it| it.rows.first()));
    let culprits = marked
        .zip(edges.flatten())
        .map(|((loops, marks), edges)| blame(loops, marks, &edges))
        .unwrap_or_default();
    Verdict { notes, culprits, ..verdict }
}

fn coverage(facts: usize, loaded: &Loaded, head: &Head) -> Coverage {
    let (spec, gathered) = (&loaded.file.facts[facts], &head.gathered[facts]);
    let detail = gathered.graph.as_ref().map(|graph| {
        format!(
            "{}, and {} among them",
            counted(graph.nodes.len(), "module", "modules"),
            counted(graph.inner_imports().len(), "import", "imports")
        )
    });
    Coverage {
        name: spec.name.clone(),
        is_complete: true,
        facts: gathered.read.sifted.rows,
        reference: None,
        details: detail.into_iter().chain(loaded.whereabouts(facts, &head.local)).collect(),
    }
}
