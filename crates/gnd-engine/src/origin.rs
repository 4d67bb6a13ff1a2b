//! Finds the facts that offending rows came from, by following their columns back through the plan.

use gnd_core::{Facts, Place, Table, TableId, Value, column};

use crate::ops::{Index, NO_ROW};
use crate::plan::Op;
use crate::{Offenders, Plan, Relation, RulePlan};

/// Each that is tried costs a pass over its table.
const KEPT_ORIGINS: usize = 16;

/// Some columns of a relation that were read together from one row of a stored table.
#[derive(Clone)]
struct Lineage {
    table: TableId,
    width: usize,
    /// A column of the relation, and the stored one.
    columns: Vec<(usize, usize)>,
    /// Whether a condition chose among the stored rows, so that only all their columns can tell them apart.
    is_filtered: bool,
}

impl Lineage {
    fn is_whole(&self) -> bool {
        (0..self.width).all(|stored| self.columns.iter().any(|column| column.1 == stored))
    }

    /// `source` says which of its present columns each new one is.
    fn moved(&self, width: usize, source: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let stored =
            |at| self.columns.iter().find(|column| Some(column.0) == source(at)).map(|it| (at, it.1));
        let moved = Self { columns: (0..width).filter_map(stored).collect(), ..*self };
        (!moved.columns.is_empty() && (!moved.is_filtered || moved.is_whole())).then_some(moved)
    }
}

/// The most telling come first.
fn origins(plan: &Plan, of: Relation) -> Vec<Lineage> {
    let mut found: Vec<Vec<Lineage>> = Vec::new();
    for op in &plan.ops[..=of.node] {
        let of = |input: &Relation| found[input.node].iter();
        let mut origins: Vec<Lineage> = match op {
            &Op::Scan(table, width) => {
                vec![Lineage { table, width, columns: (0..width).zip(0..).collect(), is_filtered: false }]
            }
            Op::Values { among, except } => {
                let kept = among.iter().filter(|column| except.binary_search(column).is_err());
                let whole = |table, columns| Lineage { table, width: 1, columns, is_filtered: false };
                kept.map(|&(table, stored)| whole(table, vec![(0, stored)])).take(KEPT_ORIGINS).collect()
            }
            Op::Project(input, columns) => {
                of(input).filter_map(|origin| origin.moved(columns.len(), |at| Some(columns[at]))).collect()
            }
            Op::Join(join) => (join.inputs.iter())
                .flat_map(|(input, variables)| {
                    let source = |at: usize| variables.iter().position(|&it| it == join.output[at]);
                    of(input).filter_map(move |origin| origin.moved(join.output.len(), source))
                })
                .collect(),
            Op::Filter(input, _) => {
                of(input).map(|origin| Lineage { is_filtered: origin.is_whole(), ..origin.clone() }).collect()
            }
            _ => op.sources().iter().flat_map(of).cloned().collect(),
        };
        origins.sort_by_key(|origin| std::cmp::Reverse(origin.columns.len()));
        origins.truncate(KEPT_ORIGINS);
        found.push(origins);
    }
    found.pop().unwrap_or_default()
}

/// Gives each row that broke `rule` the line of the first fact, in file 0, that it can have come from.
pub fn place(part: &mut Offenders, rule: &RulePlan, facts: &Facts) {
    let mut places = vec![Value::NULL; part.rows.len()];
    for origin in origins(&rule.plan, rule.offences[part.offence].rows) {
        let Some(stored) = facts.0.get(origin.table.0).filter(|it| !it.lines.is_empty()) else { continue };
        let index = Index::new(part.rows.project(origin.columns.iter().map(|column| column.0)));
        let mut lines = vec![None; places.len()];
        let leaders = index.find_all(&stored.rows.project(origin.columns.iter().map(|column| column.1)));
        for (&leader, line) in
            leaders.iter().zip(stored.lines.iter()).filter(|(leader, _)| **leader != NO_ROW)
        {
            lines[leader as usize].get_or_insert(line);
        }
        for (row, place) in places.iter_mut().enumerate().filter(|(_, place)| **place == Value::NULL) {
            // A cell that redaction has hidden is opaque, and is not the opaque cell of some other fact.
            let is_hidden = index.keys().row(row).any(|value| value == Value::OPAQUE);
            if let Some(line) = lines[index.leader_of()[row] as usize].filter(|_| !is_hidden) {
                *place = Place { file: 0, line }.to_value();
            }
        }
        if !places.contains(&Value::NULL) {
            break;
        }
    }
    part.layout.place = Some(part.rows.width());
    part.rows = Table::new([part.rows.columns(), &[column(places)]].concat(), part.rows.len());
}
