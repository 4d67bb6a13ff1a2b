//! One side of a comparison, read and ready to be judged.

use gnd_core::{Facts, Pool, Stored, Table};
use gnd_engine::{Finding, Program, RulePlan, Settings, World, judge_all};
use gnd_rules::rule_file::{Answer, FactsSpec, Side, Sifted, Vocabulary};

use super::gather::Gathered;
use super::loaded::Loaded;
use crate::pipeline::Job;

/// The facts of the head, or of the base.
#[derive(Default)]
pub(super) struct State {
    facts: Facts,
    pub(super) sifted: Vec<Sifted>,
    vocabularies: Vec<Vocabulary>,
    pub(super) answers: foldhash::HashMap<String, Answer>,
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
        self.vocabularies.push(gathered.map(|it| it.vocabulary(pool)).unwrap_or_default());
    }

    pub(super) fn side<'a>(&'a self, loaded: &'a Loaded, pool: &'a mut Pool) -> Side<'a> {
        Side {
            specs: &loaded.file.facts,
            facts: &self.facts,
            vocabularies: &self.vocabularies,
            sifted: &self.sifted,
            answers: &self.answers,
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
