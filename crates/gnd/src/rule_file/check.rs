//! Reads the head and the base, and judges both under today's rules.

use std::sync::Arc;

use gnd_core::words::{counted, listed};
use gnd_core::{Facts, Issues, Pool, Stored, Table, Value};
use gnd_engine::{Finding, Program, RulePlan, Settings, World, blame, judge_all};
use gnd_imports::{Graph, Scanner};
use gnd_report::{Coverage, Judgement, Report, Verdict};
use gnd_rules::rule_file::{Declared, Doubts, FactsSpec, Planned, Side, Sifted};
use gnd_sources::store::Store;
use gnd_sources::tables::Reader;

use super::earlier::{Base, Earlier};
use super::gather::{Gathered, Gatherer};
use super::loaded::Loaded;
use crate::base;
use crate::pipeline::Job;

/// The facts of the head, or of the base.
#[derive(Default)]
pub(super) struct State {
    facts: Facts,
    pub(super) sifted: Vec<Sifted>,
    modules: Vec<Vec<Value>>,
}

impl State {
    /// Facts that are not there have no rows.
    pub(super) fn add(&mut self, spec: &FactsSpec, gathered: Option<&Gathered>, pool: &mut Pool) {
        let none = Table::empty(spec.views.len() + 1);
        let rows = gathered.map_or(none.clone(), |it| it.read.rows.clone());
        self.sifted.push(
            gathered.map_or(Sifted { suspects: none, ..Sifted::default() }, |it| it.read.sifted.clone()),
        );
        self.facts.0.push(Stored { rows, complete: true, ..Stored::default() });
        self.modules.push(gathered.map(|it| it.modules(pool)).unwrap_or_default());
    }

    pub(super) fn side<'a>(&'a self, loaded: &'a Loaded, pool: &'a mut Pool) -> Side<'a> {
        Side {
            specs: &loaded.file.facts,
            facts: &self.facts,
            modules: &self.modules,
            sifted: &self.sifted,
            pool,
        }
    }

    pub(super) fn judge(&self, job: &Job, plans: Vec<&RulePlan>, pool: &mut Pool) -> (World, Vec<Finding>) {
        let suspects = self.sifted.iter().map(|it| Stored { rows: it.suspects.clone(), ..Stored::default() });
        let facts = Facts(self.facts.0.iter().cloned().chain(suspects).collect());
        let world = World::derive(facts, &Program::default(), pool, &job.limits);
        let findings =
            judge_all(&plans, &world, pool, Settings { strict: false, join_rows: job.limits.join_rows });
        (world, findings)
    }
}

pub(super) fn run(job: &Job, loaded: &Loaded, report: &mut Report) -> Option<Judgement> {
    let Report { issues, inputs, .. } = report;
    let (specs, rules, mut pool) = (&loaded.file.facts[..], &loaded.file.rules, Pool::default());
    let (store, scanner) = (
        Store::Folder(loaded.folder.clone()),
        Scanner::new(&loaded.folder, job.limits).compared(job.baseline.is_some()),
    );
    let mut gatherer =
        Gatherer { store: &store, reader: Reader::new(&store, &job.limits), scanner: &scanner };
    let gathered: Vec<_> = specs
        .iter()
        .inspect(|spec| job.progress.stage(&format!("reading {}", spec.name)))
        .map(|spec| loaded.read(spec, &mut gatherer, &mut pool, issues))
        .collect();
    let sources = gathered.iter().flatten().flat_map(|it| &it.graph).flat_map(|graph| graph.digests.keys());
    inputs.extend(sources.map(|path| loaded.folder.join(path)));
    let (gathered, mut head) = (gathered.into_iter().collect::<Option<Vec<_>>>()?, State::default());
    specs.iter().zip(&gathered).for_each(|(spec, gathered)| head.add(spec, Some(gathered), &mut pool));
    let mut found = Issues::default();
    let base = Base::read(job, loaded, (&gathered, &scanner), &mut pool, &mut found);
    issues.extend(found.with_path_prefix(base::PREFIX));
    if base.is_some() != job.baseline.is_some() {
        return None;
    }

    let shrinkages: Vec<_> =
        (0..specs.len()).map(|at| base.as_ref()?.shrinkage(at, &head, loaded, issues)).collect();
    let unparsed: Vec<_> = gathered.iter().map(|it| unparsed(it.graph.as_ref()?, &store)).collect();
    // Facts that no rule is `in` are guarded by the rules that refer to them.
    let is_guarded_by =
        |rule: &Declared, at: usize| rule.facts == at || rules.iter().all(|other| other.facts != at);
    let doubts = |rule: &Declared| {
        let read = || [rule.facts].into_iter().chain(rule.reads.iter().map(|&(facts, _)| facts));
        let shrinkage = read().find_map(|at| shrinkages[at].as_deref().filter(|_| is_guarded_by(rule, at)));
        Doubts { unparsed: read().find_map(|at| unparsed[at].as_deref()), shrinkage }
    };
    job.progress.stage(&format!("judging {}", counted(rules.len(), "rule", "rules")));
    let mut side = head.side(loaded, &mut pool);
    let planned: Vec<Planned> = rules.iter().map(|rule| rule.for_head(&mut side, doubts(rule))).collect();
    let (_, findings) = head.judge(job, planned.iter().map(|it| &it.rule.plan).collect(), &mut pool);
    let mut earlier = base.as_ref().map(|base| base.findings(job, loaded, &mut pool)).into_iter().flatten();
    Some(Judgement {
        verdicts: planned
            .into_iter()
            .zip(findings)
            .map(|(planned, finding)| verdict(planned, finding, earlier.next()))
            .collect(),
        derivations: Vec::new(),
        coverage: specs.iter().zip(&gathered).map(coverage).collect(),
        baseline: base.map(|base| base.description),
        pool,
        files: gatherer.reader.files,
    })
}

fn verdict(
    Planned { rule, mut notes, note_on_standing }: Planned,
    finding: Finding,
    earlier: Option<Earlier>,
) -> Verdict {
    let (in_base, edges) = earlier.map(|it| (it.finding, it.edges)).unzip();
    let verdict = Verdict::new(Arc::new(rule), finding, in_base);
    notes.extend(note_on_standing.filter(|_| verdict.comparison().is_some_and(|it| it.standing > 0)));
    let marked = verdict.finding.parts.first().zip(verdict.comparison().and_then(|it| it.rows.first()));
    let culprits = marked
        .zip(edges.flatten())
        .map(|((loops, marks), edges)| blame(loops, marks, &edges))
        .unwrap_or_default();
    Verdict { notes, culprits, ..verdict }
}

fn unparsed(graph: &Graph, store: &Store) -> Option<String> {
    let verb = if graph.unparsed.len() == 1 { "does" } else { "do" };
    (!graph.unparsed.is_empty()).then(|| {
        format!(
            "{} {verb} not parse",
            listed(graph.unparsed.iter().map(|(path, _)| store.shown(path)), "and")
        )
    })
}

fn coverage((spec, gathered): (&FactsSpec, &Gathered)) -> Coverage {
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
        detail,
    }
}
