//! The base of a rule file: the same facts as they were, and what today's rules find in them.

use std::collections::HashSet;

use foldhash::HashMap;
use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, ErrorCode, Issues, Pool, Table, Value};
use gnd_engine::{Finding, Reach, RulePlan, Status, chains_of, renamed, subjects_of};
use gnd_imports::Renaming;
use gnd_report::Baseline;
use gnd_rules::rule_file::{Declared, FactsSpec};
use gnd_sources::store::Store;
use gnd_sources::tables::Reader;

use super::gather::{Gathered, Gatherer};
use super::head::Head;
use super::loaded::{Loaded, issue};
use super::matching::Keying;
use super::own_base::is_shared;
use super::snapshot::Snapshot;
use super::state::State;
use crate::pipeline::Job;

pub(super) enum Base {
    Reread(Reread),
    Stored(Snapshot),
}

/// The facts of a folder or a commit.
pub(super) struct Reread {
    state: State,
    /// The columns that it lacks, each with the position of its facts.
    absent: HashSet<(usize, usize)>,
    /// For each of the facts, what their renamed modules are called in the head.
    renames: Vec<HashMap<Value, Value>>,
}

/// What one rule found in the base. The base is judged under its own names, and its keys then follow the files that moved.
pub(super) struct Earlier {
    pub(super) finding: Finding,
    /// For a rule against loops or chains, every edge that it judged.
    pub(super) edges: Option<Table>,
    pub(super) reach: Reach,
    pub(super) keying: Keying,
}

impl Earlier {
    fn without_keys() -> Self {
        Self {
            finding: Finding { status: Status::Held, subjects: 0, parts: Vec::new() },
            edges: None,
            reach: Reach::default(),
            keying: Keying::Current,
        }
    }
}

impl Base {
    /// How many rows each of the facts had, where that is known.
    pub(super) fn rows(&self, loaded: &Loaded) -> Vec<Option<usize>> {
        match self {
            Self::Reread(base) => base.state.sifted.iter().map(|it| Some(it.rows)).collect(),
            Self::Stored(snapshot) => snapshot.rows_of(loaded),
        }
    }

    /// One for each rule.
    pub(super) fn findings(&self, job: &Job, loaded: &Loaded, head: &Head, pool: &mut Pool) -> Vec<Earlier> {
        let stored = |snapshot: &Snapshot, rule: &Declared| match rule.has_baseline {
            true => Earlier {
                finding: snapshot.finding(rule, loaded, head),
                edges: None,
                reach: snapshot.reach(rule),
                keying: snapshot.keying(rule),
            },
            false => Earlier::without_keys(),
        };
        match self {
            Self::Reread(base) => base.findings(job, loaded, pool),
            Self::Stored(snapshot) => loaded.file.rules.iter().map(|rule| stored(snapshot, rule)).collect(),
        }
    }
}

/// What the base lacks of some facts, in words.
fn lack(spec: &FactsSpec, gathered: Option<&Gathered>, store: &Store) -> Option<String> {
    if spec.database.is_some() {
        return Some("a database cannot be read as it was".into());
    }
    let Some(Gathered { read, .. }) = gathered else {
        return Some(format!("the base lacks {}", store.shown(&spec.path)));
    };
    let columns = listed(read.absent.iter().map(|&at| quoted(&spec.columns[at].name)), "and");
    (!columns.is_empty()).then(|| format!("{} lacks {columns}", read.first_file))
}

impl Reread {
    /// For each of the facts whose rows are known by all their cells, the columns that the base has.
    /// What is wrong with it is said when it is read.
    pub(super) fn columns(
        loaded: &Loaded,
        store: &Store,
        reader: &mut Reader<'_>,
    ) -> Vec<Option<Vec<String>>> {
        let has_a_past =
            |spec: &FactsSpec| spec.database.is_none() && !is_shared(&spec.path, &loaded.folder, store);
        let names = |spec: &FactsSpec| {
            spec.digest_view().filter(|_| has_a_past(spec)).and_then(|_| reader.names(spec).ok()?)
        };
        loaded.file.facts.iter().map(names).collect()
    }

    pub(super) fn read(
        job: &Job,
        loaded: &Loaded,
        Head { gathered: head, scanner, .. }: &Head,
        (store, mut reader): (&Store, Reader<'_>),
        pool: &mut Pool,
        issues: &mut Issues,
    ) -> Option<(Self, Baseline)> {
        let given = job.baseline.as_deref()?;
        // Rows that were added since may be the ones that settle a column.
        for (spec, gathered) in loaded.file.facts.iter().zip(head) {
            let orders =
                gathered.read.spellings.iter().enumerate().filter_map(|(at, it)| Some((at, it.day_order?)));
            reader.day_orders.extend(orders.map(|(column, order)| ((spec.name.clone(), column), order)));
        }
        let mut gatherer = Gatherer { store, reader, scanner };
        let moved = match store {
            Store::Git(revision) if head.iter().any(|it| it.graph.is_some()) => Some(
                revision
                    .renames()
                    .map_err(|error| issues.error(error.into_issue(&given.display().to_string(), "$")))
                    .ok()?,
            ),
            _ => None,
        };
        let (mut state, mut absent, mut renames) = (State::default(), HashSet::new(), Vec::new());
        for (at, spec) in loaded.file.facts.iter().enumerate() {
            job.progress.stage(&format!("reading {} in the base", spec.name));
            let has_no_past = spec.database.is_none() && is_shared(&spec.path, &loaded.folder, store);
            let is_read = spec.database.is_none() && !has_no_past;
            let gathered = match if is_read {
                gatherer.gather(spec, Some(&head[at].known_by), head[at].graph.as_ref(), pool)
            } else {
                Ok(None)
            } {
                Err((_, error)) if error.code == ErrorCode::FactsUnknownPart => None,
                Err(found) => {
                    issues.error(issue(spec, found));
                    continue;
                }
                Ok(gathered) => gathered,
            };
            // The base's own broken imports are nobody's to mend.
            let warnings = gatherer.reader.warnings.drain(..).filter(|(_, error)| {
                ![ErrorCode::ImportsUnresolved, ErrorCode::ImportsUnknown].contains(&error.code)
            });
            issues.warn_of(warnings.map(|found| issue(spec, found)));
            let lack = if has_no_past {
                Some("this path leads to the same files from the base".into())
            } else {
                lack(spec, gathered.as_ref(), store)
            };
            issues.extend(loaded.placed(lack.map(|what| {
                Diagnostic::warning(
                    ErrorCode::BaselineLacks,
                    spec.path_span,
                    format!("{what}, so the violations there are all new"),
                )
                .help(match spec.database {
                    Some(_) => "write a snapshot with `gnd snapshot -o FILE`, and give that to --baseline",
                    None => "if that is not expected, check the path and --baseline",
                })
            })));
            let graphs = gathered.as_ref().and_then(|it| it.graph.as_ref()).zip(head[at].graph.as_ref());
            let mut names = HashMap::default();
            if let Some(((base, head), moved)) = graphs.zip(moved.as_ref()) {
                let renaming = Renaming::of_files(base, head, moved);
                names.extend(renaming.pairs(base).map(|(old, new)| (pool.text(old), pool.text(&new))));
            }
            renames.push(names);
            let lacking =
                gathered.as_ref().map_or((0..spec.columns.len()).collect(), |it| it.read.absent.clone());
            absent.extend(lacking.into_iter().map(|column| (at, column)));
            state.add(spec, gathered.as_ref(), pool);
        }
        let description = Baseline {
            population: given.display().to_string(),
            sha256: gatherer.reader.digest(),
            is_snapshot: false,
        };
        (issues.error_total == 0).then_some((Self { state, absent, renames }, description))
    }

    fn gives_keys(&self, rule: &Declared) -> bool {
        rule.has_baseline && !rule.reads.iter().any(|column| self.absent.contains(column))
    }

    fn findings(&self, job: &Job, loaded: &Loaded, pool: &mut Pool) -> Vec<Earlier> {
        job.progress.stage("judging the base");
        let (rules, mut side) = (&loaded.file.rules, self.state.side(loaded, pool));
        let plans: Vec<Option<RulePlan>> =
            rules.iter().map(|rule| self.gives_keys(rule).then(|| rule.for_base(&mut side))).collect();
        let (world, findings) = self.state.judge(job, plans.iter().flatten().collect(), pool);
        let mut findings = findings.into_iter();
        let earlier = |(rule, plan): (&Declared, &Option<RulePlan>)| {
            let Some((plan, mut finding)) = plan.as_ref().and_then(|plan| Some((plan, findings.next()?)))
            else {
                return Earlier::without_keys();
            };
            // What gnd cannot judge is no known violation, and need not stop a change that mends it.
            finding.parts.retain(|part| part.layout.refusal.is_none());
            if finding.parts.is_empty() && finding.status == Status::Broken {
                finding.status = Status::Held;
            }
            let names = &self.renames[rule.facts];
            finding.parts.iter_mut().for_each(|part| part.rows = renamed(&part.rows, names));
            let is_about_loops = plan.offences.iter().any(|offence| offence.layout.loop_ends.is_some());
            let chains = chains_of(plan, &world, pool);
            let edges =
                (is_about_loops || chains.is_some()).then(|| subjects_of(plan, &world, pool)).flatten();
            let name = |value: Value| *names.get(&value).unwrap_or(&value);
            // A group that is named by a pattern keeps that name, and a sibling that a wildcard matches may have moved.
            let groups =
                |groups: Vec<Value>| groups.into_iter().flat_map(|group| [group, name(group)]).collect();
            let reach = chains.map(|chains| chains.reach(pool)).unwrap_or_default();
            Earlier {
                finding,
                edges: edges.map(|edges| renamed(&edges, names)),
                reach: reach.into_iter().map(|(edge, reached)| (edge.map(name), groups(reached))).collect(),
                keying: Keying::Current,
            }
        };
        rules.iter().zip(&plans).map(earlier).collect()
    }
}
