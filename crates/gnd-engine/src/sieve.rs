//! Runs a rule that looks at one row at a time over each batch as it is read, so that only its offenders are kept.

use gnd_core::{Facts, Place, Pool, Stored, Table};

use crate::evaluate::Evaluator;
use crate::{Plan, Relation, World};

/// Its plan reads the batch as table 0.
#[derive(Clone, Debug)]
pub struct Sieve {
    pub plan: Plan,
    /// The relations whose rows are only counted.
    pub counted: Vec<Relation>,
    /// Those that hold offending rows, each with the column of their places.
    pub offences: Vec<(Relation, usize)>,
}

impl Sieve {
    /// Returns the counts, and adds the line of each offending row to `lines`.
    pub fn sift(&self, batch: Table, pool: &Pool, lines: &mut Vec<u32>) -> Vec<usize> {
        let world = World {
            facts: Facts(vec![Stored { rows: batch, ..Stored::default() }]),
            unavailable: Default::default(),
        };
        let mut evaluator = Evaluator::new(&self.plan, &world, pool, 0);
        // Only a join or a derivation can halt, and such a plan has neither.
        for &(offence, place) in &self.offences {
            let Ok(rows) = evaluator.rows(offence) else { continue };
            lines.extend(
                rows.columns()[place].iter().filter_map(|&it| Place::from_value(it)).map(|place| place.line),
            );
        }
        self.counted.iter().map(|&relation| evaluator.count(relation).unwrap_or(0)).collect()
    }
}
