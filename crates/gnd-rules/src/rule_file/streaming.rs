//! Which rules are judged while their table is read, and which columns must therefore be held.

use gnd_core::{Facts, Pool, TableId};
use gnd_engine::Sieve;

use super::declare::{Body, Declared};
use super::facts::FactsSpec;
use super::planner::{Planner, Side};
use super::table_rules::TableRule;

/// How the reader of some facts treats their views. Each list is ascending.
#[derive(Clone, Debug, Default)]
pub struct Streaming {
    /// A sieve for each rule that looks at one row at a time. Each counts the rows past its `where`, and its subjects.
    pub sieves: Vec<Sieve>,
    /// The views whose values the sieves look at, beyond whether they are missing.
    pub tested: Vec<usize>,
    /// The views that other rules read, which are held for every row.
    pub held: Vec<usize>,
    /// Whether there is another rule. `count(*)` needs every row, though it reads no view.
    pub holds_rows: bool,
}

/// What the sieves of some facts left.
#[derive(Clone, Debug, Default)]
pub struct Sifted {
    /// How many rows were read.
    pub rows: usize,
    /// Those that break a rule of a sieve, with all their views and their place.
    pub suspects: gnd_core::Table,
    /// For each sieve.
    pub counts: Vec<Vec<usize>>,
}

impl Sifted {
    pub fn counts_of(&self, sieve: usize) -> [usize; 2] {
        self.counts.get(sieve).map_or([0; 2], |counts| [counts[0], counts[1]])
    }
}

impl Streaming {
    /// For one rule that looks at one row at a time.
    pub(super) fn of(rule: &Declared, table: &TableRule, specs: &[FactsSpec]) -> Self {
        let mut side = Side {
            specs,
            facts: &Facts::default(),
            vocabularies: &[],
            sifted: &[],
            answers: &Default::default(),
            pool: &mut Pool::default(),
        };
        let sieve = Planner::new(rule, &mut side, TableId(0)).into_sieve();
        let filtered = rule.filter.iter().flat_map(|filter| &filter.read);
        let mut tested: Vec<usize> =
            filtered.chain(table.tested()).map(|field| rule.views[field.at]).collect();
        tested.sort_unstable();
        Self { sieves: vec![sieve], tested, ..Self::default() }
    }
}

pub(super) fn plan(facts: &mut [FactsSpec], rules: &mut [Declared]) {
    let mut all = vec![Streaming::default(); facts.len()];
    for rule in rules {
        let streaming = &mut all[rule.facts];
        let is_a_file = facts[rule.facts].code.is_none() && facts[rule.facts].database.is_none();
        match &rule.body {
            Body::Table(table) if table.judges_single_rows() && is_a_file => {
                let own = Streaming::of(rule, table, facts);
                streaming.sieves.extend(own.sieves);
                streaming.tested.extend(own.tested);
                rule.sieve = Some(streaming.sieves.len() - 1);
            }
            body => {
                streaming.held.extend(&rule.views);
                streaming.holds_rows = true;
                if let Body::Table(table) = body {
                    table.targets().for_each(|(facts, view)| all[facts].held.push(view));
                }
            }
        }
    }
    for (spec, mut streaming) in facts.iter_mut().zip(all) {
        for views in [&mut streaming.tested, &mut streaming.held] {
            views.sort_unstable();
            views.dedup();
        }
        streaming.holds_rows |= !streaming.held.is_empty();
        spec.streaming = Some(streaming).filter(|it| !it.sieves.is_empty());
    }
}
