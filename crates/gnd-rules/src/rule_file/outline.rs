//! A rule as something else may work on it: what a database is asked, and what it answers.

use gnd_core::{Facts, Pool, Stored, Table, TableId};
use gnd_engine::{Plan, Relation};

use super::declare::{Body, Declared};
use super::facts::FactsSpec;
use super::planner::{Planner, Side};
use super::streaming::Streaming;

pub struct Outline {
    pub plan: Plan,
    /// The rows that pass its `where`.
    pub rows: Relation,
    pub subjects: Relation,
    pub offences: Vec<Relation>,
    /// The views of its own facts that it reads.
    pub views: Vec<usize>,
    /// The facts that it refers to, and their views.
    pub target: Option<(usize, Vec<usize>)>,
    pub reach: Reach,
}

/// What must be seen to know whether a row offends.
pub enum Reach {
    /// That row alone. This judges each row as it is read.
    Row(Streaming),
    /// Other rows too.
    Table,
    /// The aggregates of its group, which this relation holds.
    Summary(Relation),
    /// Every edge between these two views and, for patterns, every node whatever the `where`.
    Edges { ends: [usize; 2], needs_nodes: bool },
}

/// What stands in for the parts of a rule's plan that were computed elsewhere.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// For the rule's own facts.
    pub rows: Option<Table>,
    /// Whether those have passed the `where` already.
    pub is_past_where: bool,
    /// For the facts that it refers to.
    pub target: Option<Table>,
    /// For the rows that name a graph's nodes.
    pub nodes: Option<Table>,
    /// For the relation of [`Reach::Summary`].
    pub summary: Option<Table>,
    /// How many rows pass its `where`, and how many subjects it has.
    pub counts: Option<[usize; 2]>,
}

impl Declared {
    /// The positions of the facts that it reads, its own first. Some come more than once.
    pub fn read_facts(&self) -> impl Iterator<Item = usize> {
        [self.facts].into_iter().chain(self.reads.iter().map(|read| read.0))
    }

    /// Each of its columns that is looked for in another, and that one, as the positions of some facts and a column.
    pub fn references(&self, specs: &[FactsSpec]) -> Vec<[(usize, usize); 2]> {
        let Body::Table(table) = &self.body else { return Vec::new() };
        let targets = table.targets().map(|(facts, view)| (facts, specs[facts].views[view].column));
        table
            .referring()
            .iter()
            .zip(targets)
            .map(|(field, target)| [(self.facts, field.column), target])
            .collect()
    }

    /// Whether a baseline knows its offending rows by a digest of all their cells.
    pub fn is_known_by_all_cells(&self) -> bool {
        matches!(&self.body, Body::Table(table) if table.has_an_identity())
    }

    pub fn reads_a_database(&self, specs: &[FactsSpec]) -> bool {
        self.read_facts().any(|facts| specs[facts].database.is_some())
    }

    pub fn outline(&self, specs: &[FactsSpec]) -> Outline {
        let empty =
            |spec: &FactsSpec| Stored { rows: Table::empty(spec.views.len() + 1), ..Stored::default() };
        let side = &mut Side {
            specs,
            facts: &Facts(specs.iter().map(empty).collect()),
            vocabularies: &vec![Default::default(); specs.len()],
            sifted: &[],
            answers: &Default::default(),
            pool: &mut Pool::default(),
        };
        let mut planner = Planner::new(self, side, TableId(self.facts));
        let subjects = planner.claim().subjects;
        let (reach, targets) = match &self.body {
            Body::Graph(graph) => {
                let ends = graph.ends.each_ref().map(|end| self.views[end.at]);
                (
                    Reach::Edges { ends, needs_nodes: graph.has_patterns() && self.filter.is_some() },
                    Vec::new(),
                )
            }
            Body::Table(table) if table.judges_single_rows() => {
                (Reach::Row(Streaming::of(self, table, specs)), Vec::new())
            }
            Body::Table(table) => {
                (planner.summary.map_or(Reach::Table, Reach::Summary), table.targets().collect())
            }
        };
        Outline {
            rows: planner.rows,
            subjects,
            offences: planner.offences.iter().map(|offence| offence.rows).collect(),
            views: self.views.clone(),
            target: targets
                .first()
                .map(|&(facts, _)| (facts, targets.iter().map(|target| target.1).collect())),
            reach,
            plan: planner.plan,
        }
    }
}
