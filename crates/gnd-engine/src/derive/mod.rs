//! Derived tables: the least set of rows that some clauses imply, a stratum at a time.

mod aggregate;
mod clause;
mod growing;

use gnd_core::{Facts, Limits, Pool, Stored, Table, TableId};

pub use self::aggregate::Reduction;
use self::clause::Incremental;
pub use self::clause::{BodyAtom, Clause};
use self::growing::Growing;
use crate::Reason;
use crate::{Halt, World};

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The width of each table that follows the stored ones.
    pub added_tables: Vec<usize>,
    /// Tables that depend on each other share a stratum, which comes after those that it reads.
    pub strata: Vec<Vec<Definition>>,
    /// When all is derived, the rows of the first table of each pair are put in the second.
    pub copies: Vec<(TableId, TableId)>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub table: TableId,
    /// The stored table that claims the same rows. Rules cannot rely on it if the clauses are at fault.
    pub claim: TableId,
    pub clauses: Vec<Clause>,
}

impl World {
    pub fn derive(mut facts: Facts, program: &Program, pool: &mut Pool, limits: &Limits) -> Self {
        let widths = program.added_tables.iter();
        facts.0.extend(widths.map(|&width| Stored { rows: Table::empty(width), ..Stored::default() }));
        let mut world = Self::from(facts);
        for stratum in &program.strata {
            if let Err(halt) = world.derive_stratum(stratum, pool, limits) {
                let claims = stratum.iter().map(|definition| definition.claim);
                let claims = claims.filter(|_| halt.reason != Reason::OpaqueValue);
                let tables = stratum.iter().map(|definition| definition.table);
                world.unavailable.extend(tables.chain(claims).map(|table| (table, halt.clone())));
            }
        }
        for &(from, to) in &program.copies {
            world.facts.0[to.0] = Stored { complete: world.facts[to].complete, ..world.facts[from].clone() };
            world.unavailable.extend(world.unavailable.get(&from).cloned().map(|halt| (to, halt)));
        }
        world
    }

    /// Semi-naive: in each round the stratum's tables hold only the rows that the last round added.
    fn derive_stratum(
        &mut self,
        stratum: &[Definition],
        pool: &mut Pool,
        limits: &Limits,
    ) -> Result<(), Halt> {
        let own: foldhash::HashSet<TableId> = stratum.iter().map(|definition| definition.table).collect();
        let mut tables: Vec<Growing> =
            stratum.iter().map(|it| Growing::new(self.facts[it.table].rows.width())).collect();
        let mut recursive = Vec::new();
        for (at, definition) in stratum.iter().enumerate() {
            for clause in &definition.clauses {
                clause.refuse_opaque(&self.facts)?;
                if clause.body.iter().any(|atom| own.contains(&atom.table)) {
                    recursive.push((at, Incremental::new(clause, &own, self, pool)?));
                } else {
                    tables[at].add_new(&clause.rows(self, pool, limits)?);
                }
            }
        }
        let mut seen = vec![0; tables.len()];
        while tables.iter().zip(&seen).any(|(table, &seen)| table.len() > seen) {
            if tables.iter().map(|table| table.len() as u64).sum::<u64>()
                > limits.derived_facts.min(gnd_core::MAX_ROWS as u64 / 2)
            {
                return Err(Reason::DerivedFactsLimit.into());
            }
            for ((definition, table), seen) in stratum.iter().zip(&tables).zip(&mut seen) {
                self.facts.0[definition.table.0].rows = table.since(std::mem::replace(seen, table.len()));
            }
            for (at, clause) in &mut recursive {
                clause.step(self, pool, limits)?.iter().for_each(|rows| tables[*at].add_new(rows));
            }
        }
        for (definition, table) in stratum.iter().zip(tables) {
            self.facts.0[definition.table.0].rows = table.into_table();
        }
        Ok(())
    }
}
