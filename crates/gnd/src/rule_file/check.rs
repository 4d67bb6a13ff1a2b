//! Reads the head and the base, and judges both under today's rules.

use std::sync::Arc;

use gnd_core::Pool;
use gnd_core::words::counted;
use gnd_engine::blame;
use gnd_report::{Coverage, InBase, Judgement, Report, Resolved, Verdict};
use gnd_sources::tables::Reader;

use super::earlier::{Base, Earlier, Reread};
use super::head::{Head, Judged};
use super::loaded::Loaded;
use super::matching::{Keys, put_standing_first};
use super::shrinkage::Shrinkage;
use super::snapshot::Snapshot;
use crate::base;
use crate::pipeline::Job;

pub(super) fn run(job: &Job, loaded: &Loaded, report: &mut Report) -> Option<Judgement> {
    let (specs, mut pool) = (&loaded.file.facts[..], Pool::default());
    // A bad snapshot is refused before any table is read.
    let stored = job.snapshot().map(|path| Snapshot::read(path, &job.limits, &mut pool)).transpose();
    let stored = stored.map_err(|found| report.issues.extend(found.with_path_prefix(base::PREFIX))).ok()?;
    let earlier_store =
        job.baseline.as_deref().filter(|_| stored.is_none()).map(|given| base::store(given, &loaded.folder));
    let mut reading = earlier_store
        .iter()
        .flatten()
        .map(|store| (store, Reader::new(store, &job.limits).with_digest()))
        .next();
    let in_base = match (&stored, &mut reading) {
        (Some((snapshot, _)), _) => snapshot.columns_of(loaded),
        (_, Some((store, reader))) => Reread::columns(loaded, store, reader),
        _ => vec![None; specs.len()],
    };
    let head = Head::read(job, loaded, &in_base, &mut pool, report)?;
    let mut found =
        earlier_store.as_ref().and_then(|store| store.as_ref().err().cloned()).unwrap_or_default();
    let (base, baseline) = match stored {
        Some((mut snapshot, baseline)) => {
            snapshot.migrate(loaded, &head, &mut pool);
            Some((Base::Stored(snapshot), baseline))
        }
        None => reading
            .and_then(|reading| Reread::read(job, loaded, &head, reading, &mut pool, &mut found))
            .map(|(base, baseline)| (Base::Reread(base), baseline)),
    }
    .unzip();
    report.issues.extend(found.with_path_prefix(base::PREFIX));
    if base.is_some() != job.baseline.is_some() {
        return None;
    }
    let before = base.as_ref().map_or(vec![None; specs.len()], |base| base.rows(loaded));
    let shrinkage = Shrinkage::new(&before, &head.state, loaded);
    let judged =
        head.judge(job, loaded, &shrinkage, &mut pool).map_err(|found| report.issues.extend(found)).ok()?;
    let mut earlier =
        base.as_ref().map(|base| base.findings(job, loaded, &head, &mut pool)).into_iter().flatten();
    let mut verdicts = Vec::new();
    for (rule, judged) in loaded.file.rules.iter().zip(judged) {
        let resolves_keys = judged.gap.is_none() && shrinkage.resolves_keys(rule, &judged.finding);
        verdicts.push(Verdict { resolves_keys, ..verdict(judged, earlier.next(), &mut pool) });
    }
    report.issues.extend(shrinkage.unreported(loaded, &verdicts));
    if let (Resolved::Prune, Some(Base::Stored(snapshot)), Some(path)) = (job.resolved, base, job.snapshot())
    {
        snapshot
            .prune(path, job, loaded, &verdicts, &mut pool)
            .map_err(|issues| report.issues.extend(issues))
            .ok()?;
    }
    for (rule, verdict) in loaded.file.rules.iter().zip(&mut verdicts) {
        verdict.finding.parts.iter_mut().for_each(|part| head.restore_zones(loaded, rule, part, &mut pool));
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

fn verdict(judged: Judged, earlier: Option<Earlier>, pool: &mut Pool) -> Verdict {
    let Judged { planned, finding, gap, chains } = judged;
    let mut verdict =
        Verdict { notes: planned.notes, gap, ..Verdict::new(Arc::new(planned.rule), finding, None) };
    let Some(Earlier { finding: in_base, edges, reach, keying }) = earlier else { return verdict };
    let mut comparison = Keys::new(&verdict.finding, &in_base, keying, pool).compared(pool);
    put_standing_first(&mut verdict.finding, &mut comparison);
    if let Some(chains) = &chains {
        comparison.compare_reach(&verdict.finding, &chains.reach(pool), &reach);
    }
    if let Some(((part, marks), edges)) =
        verdict.finding.parts.first().zip(comparison.rows.first()).zip(edges)
    {
        verdict.blame = match &chains {
            Some(chains) => chains.blame(part, marks, &edges, &reach, pool),
            None => blame(part, marks, &edges),
        };
    }
    Verdict { in_base: Some(InBase { finding: in_base, comparison }), ..verdict }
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
    let computed = gathered.graph.as_ref().and_then(|graph| {
        let (file, line) = graph.computed.first()?;
        let imports = counted(graph.computed.len(), "import has", "imports have");
        Some(format!(
            "{imports} a name that is computed at run time, and no edge; the first is at {file}:{line}"
        ))
    });
    let total = |place| format!("{place} is a row of totals, and was left out; `footer_rows: 0` keeps it");
    Coverage {
        name: spec.name.clone(),
        is_complete: true,
        facts: gathered.read.sifted.rows,
        reference: None,
        details: detail
            .into_iter()
            .chain(computed)
            .chain(gathered.read.totals.iter().map(total))
            .chain(loaded.whereabouts(facts, &head.local))
            .collect(),
    }
}
