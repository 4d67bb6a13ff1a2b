//! Makes the spellings of one instant one value, by letting one of them stand for all while rules are judged.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gnd_core::calendar::{Moment, parse_moment};
use gnd_core::{Facts, Pool, StoredColumn, Table, TableId, Value};

use crate::{Program, Spellings};

/// Where a model has moments.
#[derive(Clone, Debug, Default)]
pub struct Moments {
    pub columns: Vec<StoredColumn>,
    /// Plans hold these, so they stand for their instants in any facts.
    literals: HashMap<(bool, i128), Value>,
}

fn instant(value: Value, pool: &Pool) -> Option<(bool, i128)> {
    let Moment { has_offset, microseconds } = parse_moment(pool.as_text(value)?)?;
    Some((has_offset, microseconds))
}

impl Moments {
    /// What a plan must hold for a literal that meets moments.
    pub fn literal(&mut self, value: Value, pool: &Pool) -> Value {
        instant(value, pool).map_or(value, |instant| *self.literals.entry(instant).or_insert(value))
    }

    /// Rewrites `facts`, and returns the tables that changed as they were. Where no literal stands for an instant its least
    /// spelling does, so that the order of the facts does not matter.
    pub fn unify(&self, facts: &mut Facts, program: &Program, pool: &Pool) -> Spellings {
        let mut instants = HashMap::default();
        let mut least = HashMap::default();
        for &(table, column) in &self.columns {
            for &value in facts[table].rows.columns()[column].iter() {
                if let Some(instant) = *instants.entry(value).or_insert_with(|| instant(value, pool)) {
                    let known = least.entry(instant).or_insert(value);
                    *known = std::cmp::min_by(*known, value, |&one, &other| pool.compare(one, other));
                }
            }
        }
        least.extend(&self.literals);
        let replaced = instants.into_iter().filter_map(|(value, instant)| Some((value, least[&instant?])));
        let replaced: HashMap<Value, Value> = replaced.filter(|(value, chosen)| value != chosen).collect();

        let mut written = BTreeMap::<TableId, Table>::new();
        for &(table, column) in self.columns.iter().filter(|_| !replaced.is_empty()) {
            let rows = &mut facts.0[table.0].rows;
            written.entry(table).or_insert_with(|| rows.clone());
            let mut columns = rows.columns().to_vec();
            columns[column] = crate::renamed(&rows.project([column]), &replaced).columns()[0].clone();
            *rows = Table::new(columns, rows.len());
        }
        for (from, to) in &program.copies {
            match written.get(from).cloned() {
                Some(rows) => written.insert(*to, rows),
                None => written.remove(to),
            };
        }
        Spellings(written)
    }
}
