//! Today's facts, and what the rules find in them.

use gnd_core::Pool;
use gnd_core::words::{counted, listed};
use gnd_engine::Finding;
use gnd_imports::{Graph, Scanner};
use gnd_report::Report;
use gnd_rules::rule_file::{Declared, Doubts, Planned};
use gnd_sources::store::Store;
use gnd_sources::tables::Reader;
use gnd_sql::Fetched;

use super::gather::{Gathered, Gatherer};
use super::loaded::Loaded;
use super::shrinkage::Shrinkage;
use super::state::State;
use crate::pipeline::Job;

pub(super) struct Head {
    pub(super) state: State,
    pub(super) gathered: Vec<Gathered>,
    /// For each of the facts, which of their source files do not parse, in words.
    pub(super) unparsed: Vec<Option<String>>,
    /// What the places of its rows point into.
    pub(super) files: Vec<String>,
    pub(super) scanner: Scanner,
    /// Why a rule on a database was evaluated locally, by its name.
    pub(super) local: foldhash::HashMap<String, String>,
}

impl Head {
    pub(super) fn read(job: &Job, loaded: &Loaded, pool: &mut Pool, report: &mut Report) -> Option<Self> {
        let (Report { issues, inputs, .. }, specs) = (report, &loaded.file.facts);
        let store = Store::Folder(loaded.folder.clone());
        let scanner = Scanner::new(&loaded.folder, job.limits)
            .compared(job.baseline.is_some() && job.snapshot().is_none());
        let mut gatherer =
            Gatherer { store: &store, reader: Reader::new(&store, &job.limits), scanner: &scanner };
        let mut gathered: Vec<_> = specs
            .iter()
            .inspect(|spec| job.progress.stage(&format!("reading {}", spec.name)))
            .map(|spec| spec.database.is_none().then(|| loaded.read(spec, &mut gatherer, pool, issues))?)
            .collect();
        let sources =
            gathered.iter().flatten().flat_map(|it| &it.graph).flat_map(|graph| graph.digests.keys());
        inputs.extend(sources.map(|path| loaded.folder.join(path)));
        // After the files, so that no transaction stays open while they are read.
        let mut databases = job.databases();
        for (spec, gathered) in specs.iter().zip(&mut gathered) {
            spec.database
                .iter()
                .for_each(|database| *gathered = loaded.open(spec, database, &mut databases, issues));
        }
        let (mut gathered, mut state) = (gathered.into_iter().collect::<Option<Vec<_>>>()?, State::default());
        let Fetched { rows, answers, local, .. } = loaded.fetch(job, &mut databases, pool, issues)?;
        rows.into_iter().for_each(|(facts, rows)| gathered[facts].read.sifted.rows = rows);
        state.answers = answers;
        specs.iter().zip(&gathered).for_each(|(spec, gathered)| state.add(spec, Some(gathered), pool));
        let unparsed = gathered.iter().map(|it| unparsed(it.graph.as_ref()?, &store)).collect();
        let files = gatherer.reader.files;
        Some(Self { state, gathered, unparsed, files, scanner, local })
    }

    pub(super) fn judge(
        &self,
        job: &Job,
        loaded: &Loaded,
        shrinkage: &Shrinkage,
        pool: &mut Pool,
    ) -> Vec<(Planned, Finding)> {
        let rules = &loaded.file.rules;
        // Facts that no rule is `in` are guarded by the rules that refer to them.
        let is_guarded_by =
            |rule: &Declared, at: usize| rule.facts == at || rules.iter().all(|other| other.facts != at);
        let doubts = |rule: &Declared| {
            let shrinkage =
                rule.read_facts().find_map(|at| shrinkage.excess(at).filter(|_| is_guarded_by(rule, at)));
            Doubts { unparsed: rule.read_facts().find_map(|at| self.unparsed[at].as_deref()), shrinkage }
        };
        job.progress.stage(&format!("judging {}", counted(rules.len(), "rule", "rules")));
        let mut side = self.state.side(loaded, pool);
        let planned: Vec<Planned> = rules.iter().map(|rule| rule.for_head(&mut side, doubts(rule))).collect();
        let (_, findings) = self.state.judge(job, planned.iter().map(|it| &it.rule.plan).collect(), pool);
        planned.into_iter().zip(findings).collect()
    }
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
