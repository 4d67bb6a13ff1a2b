//! One way to derive rows: join the body, drop what is negated, aggregate, filter, and compute the head.

use std::sync::Arc;

use foldhash::HashSet;
use gnd_core::{Column, Facts, Limits, MAX_ROWS, Pool, Table, TableId, Value};

use super::growing::Growing;
use super::{Halt, Reduction, World};
use crate::evaluate::Evaluator;
use crate::ops::{self, OverBudget};
use crate::plan::Join;
use crate::{Condition, Plan, Reason, Relation, Term, Variable};

/// The rows of one table that match a pattern, with a column for each variable.
#[derive(Clone, Debug)]
pub struct BodyAtom {
    pub table: TableId,
    pub rows: Relation,
    pub variables: Vec<Variable>,
}

/// In its terms and conditions, a column is a variable.
#[derive(Clone, Debug)]
pub struct Clause {
    /// Computes the rows of the atoms.
    pub plan: Plan,
    /// How many variables there are, with the aggregate's result.
    pub variables: usize,
    /// The variables of the body that anything else reads.
    pub needed: Vec<Variable>,
    pub body: Vec<BodyAtom>,
    pub negated: Vec<BodyAtom>,
    pub aggregate: Option<Reduction>,
    /// Applied in order, so that an earlier one can guard a later one.
    pub filters: Vec<Condition>,
    pub head: Vec<Term>,
}

/// Rows with a column for each variable that is bound so far.
pub(super) struct BoundRows {
    pub(super) columns: Vec<Option<Column>>,
    pub(super) len: usize,
}

impl BoundRows {
    pub(super) fn new(count: usize, variables: &[Variable], rows: &Table) -> Self {
        let mut columns = vec![None; count];
        let bound = variables.iter();
        bound.zip(rows.columns()).for_each(|(&variable, column)| columns[variable] = Some(column.clone()));
        Self { columns, len: rows.len() }
    }

    pub(super) fn project(&self, variables: impl IntoIterator<Item = Variable>) -> Table {
        let columns = variables.into_iter().filter_map(|variable| self.columns[variable].clone()).collect();
        Table::new(columns, self.len)
    }

    fn gather(&self, rows: &[u32]) -> Self {
        let columns = self.columns.iter().map(|column| Some(ops::gather_column(column.as_ref()?, rows)));
        Self { columns: columns.collect(), len: rows.len() }
    }

    fn row(&self, row: usize) -> impl Fn(usize) -> Value {
        move |variable| self.columns[variable].as_ref().map_or(Value::OPAQUE, |column| column[row])
    }

    /// Keeps the rows for which `test` is true. An undecided one gives the least reason of all, so that the order
    /// of the facts does not matter.
    fn filter(&self, test: &Condition, pool: &Pool) -> Result<Self, Reason> {
        let truths: Vec<_> = (0..self.len).map(|row| test.truth(&self.row(row), pool)).collect();
        if let Some(reason) = truths.iter().filter_map(|truth| truth.err()).min() {
            return Err(reason);
        }
        Ok(self.gather(
            &(0..self.len as u32).filter(|&row| truths[row as usize] == Ok(true)).collect::<Vec<_>>(),
        ))
    }

    pub(super) fn compute(&self, term: &Term, pool: &mut Pool) -> Result<Column, Reason> {
        if let Term::Column(variable) = term
            && let Some(column) = &self.columns[*variable]
        {
            return Ok(column.clone());
        }
        let values: Vec<_> = (0..self.len).map(|row| term.value(&self.row(row), pool)).collect();
        match values.iter().filter_map(|value| value.err()).min() {
            Some(reason) => Err(reason),
            None => Ok(Arc::new(values.into_iter().flatten().collect())),
        }
    }
}

impl Clause {
    /// A row with an opaque value might or might not match, so nothing definite follows.
    pub(super) fn refuse_opaque(&self, facts: &Facts) -> Result<(), Halt> {
        let mut atoms = self.body.iter().chain(&self.negated);
        let why = atoms.find_map(|atom| facts[atom.table].opaque_columns.values().next());
        why.map_or(Ok(()), |why| Err(Halt { reason: Reason::OpaqueValue, why: Some(why.clone()) }))
    }

    fn matches<'a>(
        &self,
        atoms: impl IntoIterator<Item = &'a BodyAtom>,
        world: &World,
        pool: &Pool,
    ) -> Result<Vec<Table>, Halt> {
        let mut evaluator = Evaluator::new(&self.plan, world, pool, 0);
        atoms.into_iter().map(|atom| evaluator.rows(atom.rows)).collect()
    }

    fn negated_rows(&self, world: &World, pool: &Pool) -> Result<Vec<Growing>, Halt> {
        Ok(self.matches(&self.negated, world, pool)?.iter().map(growing).collect())
    }

    /// Everything that the clause derives from tables that are complete.
    pub(super) fn rows(&self, world: &World, pool: &mut Pool, limits: &Limits) -> Result<Table, Halt> {
        let (body, mut negated) = (self.matches(&self.body, world, pool)?, self.negated_rows(world, pool)?);
        let inputs = self.body.iter().map(|atom| (atom.rows, atom.variables.clone())).collect();
        let join = Join { inputs, output: self.needed.clone(), as_set: true };
        let (budget, past_it) = join_budget(limits);
        let joined = ops::join(&body.iter().collect::<Vec<_>>(), &join, budget).map_err(|_| past_it)?;
        self.conclude(BoundRows::new(self.variables, &self.needed, &joined), &mut negated, pool)
    }

    fn conclude(
        &self,
        mut bindings: BoundRows,
        negated: &mut [Growing],
        pool: &mut Pool,
    ) -> Result<Table, Halt> {
        for (atom, rows) in self.negated.iter().zip(negated) {
            let every_column = Vec::from_iter(0..atom.variables.len());
            let mut is_kept = vec![true; bindings.len];
            let [matched, _] = rows
                .matches(&every_column, &bindings.project(atom.variables.clone()), u64::MAX)
                .ok_or(OverBudget)?;
            matched.iter().for_each(|&row| is_kept[row as usize] = false);
            bindings = bindings
                .gather(&(0..bindings.len as u32).filter(|&row| is_kept[row as usize]).collect::<Vec<_>>());
        }
        if let Some(aggregate) = &self.aggregate {
            bindings = aggregate.apply(&bindings, pool)?;
        }
        for filter in &self.filters {
            bindings = bindings.filter(filter, pool)?;
        }
        let columns = self.head.iter().map(|term| bindings.compute(term, pool)).collect::<Result<_, _>>()?;
        Ok(Table::new(columns, bindings.len))
    }
}

/// A join's rows are held before they become facts, so the lower of the two limits stops it.
fn join_budget(limits: &Limits) -> (u64, Reason) {
    if limits.derived_facts < limits.join_rows {
        (limits.derived_facts, Reason::DerivedFactsLimit)
    } else {
        (limits.join_rows, Reason::JoinWorkLimit)
    }
}

fn growing(rows: &Table) -> Growing {
    let mut table = Growing::new(rows.width());
    table.add_new(rows);
    table
}

/// A recursive clause, and the matches of its atoms so far.
pub(super) struct Incremental<'a> {
    clause: &'a Clause,
    /// The positions of the atoms that read the stratum's own tables.
    recursive: Vec<usize>,
    body: Vec<Growing>,
    negated: Vec<Growing>,
}

impl<'a> Incremental<'a> {
    /// The tables of `stratum` are still empty.
    pub(super) fn new(
        clause: &'a Clause,
        stratum: &HashSet<TableId>,
        world: &World,
        pool: &Pool,
    ) -> Result<Self, Halt> {
        let recursive =
            (0..clause.body.len()).filter(|&at| stratum.contains(&clause.body[at].table)).collect();
        let body = clause.matches(&clause.body, world, pool)?.iter().map(growing).collect();
        Ok(Self { clause, recursive, body, negated: clause.negated_rows(world, pool)? })
    }

    /// What follows from the rows that are in the stratum's tables now, together with all earlier ones.
    pub(super) fn step(
        &mut self,
        world: &World,
        pool: &mut Pool,
        limits: &Limits,
    ) -> Result<Vec<Table>, Halt> {
        let (clause, mut derived) = (self.clause, Vec::new());
        let added = clause.matches(self.recursive.iter().map(|&at| &clause.body[at]), world, pool)?;
        for (at, added) in
            self.recursive.clone().into_iter().zip(added).filter(|(_, added)| !added.is_empty())
        {
            derived.push(self.follow(at, &added, pool, limits)?);
            // Only another recursive atom would ever look these rows up.
            if self.recursive.len() > 1 {
                self.body[at].add_new(&added);
            }
        }
        Ok(derived)
    }

    /// Joins a slice of `added` at a time, since most bindings of a large round give the same few rows.
    fn follow(&mut self, at: usize, added: &Table, pool: &mut Pool, limits: &Limits) -> Result<Table, Halt> {
        const SLICE_BINDINGS: usize = 1 << 20;
        let (budget, past_it) = join_budget(limits);
        let mut derived = Growing::new(self.clause.head.len());
        let mut halts = Vec::new();
        let mut bound = 0;
        let mut start = 0;
        // No row can match more rows of one atom than that has.
        let most_matches = self.body.iter().map(Growing::len).max().unwrap_or(0);
        let mut length = (SLICE_BINDINGS / most_matches.max(1)).max(1);
        while start < added.len() {
            let rows = Vec::from_iter(start as u32..added.len().min(start + length) as u32);
            start += rows.len();
            let bindings = self.join(at, &ops::gather(added, &rows), budget).map_err(|_| past_it)?;
            bound += bindings.len;
            if bound as u64 > budget.saturating_add((added.len() + most_matches) as u64) {
                return Err(past_it.into());
            }
            length = if bindings.len < SLICE_BINDINGS / 2 { length * 2 } else { (length / 2).max(1) };
            match self.clause.conclude(bindings, &mut self.negated, pool) {
                Ok(concluded) if rows.len() == added.len() => return Ok(concluded),
                Ok(concluded) => derived.add_new(&concluded),
                Err(halt) => halts.push(halt),
            }
        }
        halts.into_iter().min_by_key(|halt| halt.reason).map_or(Ok(derived.into_table()), Err)
    }

    fn join(&mut self, start: usize, added: &Table, budget: u64) -> Result<BoundRows, OverBudget> {
        let atoms = &self.clause.body;
        let mut bindings = BoundRows::new(self.clause.variables, &atoms[start].variables, added);
        let mut waiting: Vec<usize> = (0..atoms.len()).filter(|&at| at != start).collect();
        while !waiting.is_empty() {
            let is_bound = |variable: Variable| bindings.columns[variable].is_some();
            let connected =
                waiting.iter().position(|&at| atoms[at].variables.iter().any(|&variable| is_bound(variable)));
            let at = waiting.remove(connected.unwrap_or(0));
            let (variables, rows) = (&atoms[at].variables, &mut self.body[at]);
            let (on, free): (Vec<usize>, Vec<usize>) =
                (0..variables.len()).partition(|&column| is_bound(variables[column]));
            let limit = budget.saturating_add((bindings.len + rows.len()) as u64).min(MAX_ROWS as u64 / 2);
            let [left, right] = rows
                .matches(&on, &bindings.project(on.iter().map(|&column| variables[column])), limit)
                .ok_or(OverBudget)?;
            bindings = bindings.gather(&left);
            free.into_iter().for_each(|column| {
                bindings.columns[variables[column]] = Some(ops::gather_column(rows.column(column), &right))
            });
        }
        Ok(bindings)
    }
}
