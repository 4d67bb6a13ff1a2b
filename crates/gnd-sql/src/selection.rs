//! Compiles a plan's relations. Each becomes some choices among the rows of the rule's table.

use gnd_core::{TableId, Value};
use gnd_engine::expression::Expression;
use gnd_engine::{Comparator, Op, Plan, Relation, SemiJoin};
use gnd_facts::PerFacts;

use crate::cell::Cell;
use crate::column::DbType;
use crate::formula::{Compiler, Operand, deciding_columns, sign};
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::table::{DbTable, OWN, TARGET};

const UNKNOWN: &str = "its plan has no SQL";

#[derive(Clone)]
enum Selected {
    View(usize),
    /// What the test at this position gave.
    Outcome(usize),
}

/// A formula, and whether rows are kept for which it is true, false and null.
#[derive(Clone)]
struct SqlTest {
    sql: String,
    /// Where the formula is not null, if that is plain. Elsewhere `sql` may be anything.
    decided: Option<Logic>,
    kept: [bool; 3],
}

impl SqlTest {
    fn passed(&self) -> Logic {
        let sql = &self.sql;
        let [if_true, if_false, if_null] = self.kept;
        let decided = self.decided.clone().unwrap_or_else(|| when!("{sql} IS NOT NULL"));
        let kept = match (if_true, if_false) {
            (true, true) if if_null => return Logic::Always,
            (true, true) => decided.clone(),
            (false, false) => Logic::Never,
            _ => when!("{}{sql}", if if_true { "" } else { "NOT " })
                .and(self.decided.clone().unwrap_or(Logic::Always)),
        };
        if if_null { kept.or(decided.fails()) } else { kept }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Selection {
    pub(crate) facts: TableId,
    slots: Vec<Selected>,
    tests: Vec<SqlTest>,
    conditions: Vec<Logic>,
    /// The rows for which the rest may be wrong.
    pub(crate) recheck: Logic,
    /// The same among the rows of the table that it refers to, there called by its own alias.
    pub(crate) target_recheck: Option<(TableId, Logic)>,
    /// The rows that may have been chosen wrongly. Unlike a recheck, this hides no row that should have been.
    pub(crate) recheck_if_chosen: Logic,
    /// Only rows whose group has a certain size.
    pub(crate) group: Option<GroupBy>,
}

#[derive(Clone)]
pub(crate) struct GroupBy {
    pub(crate) keys: Vec<String>,
    pub(crate) having: Logic,
}

impl Selection {
    pub(crate) fn chosen(&self) -> Logic {
        Logic::all(self.tests.iter().map(SqlTest::passed).chain(self.conditions.iter().cloned()))
    }

    /// Only a row that passed the tests so far can need a recheck for what follows.
    pub(crate) fn add_recheck(&mut self, recheck: Logic) {
        let passed = Logic::all(self.tests.iter().map(SqlTest::passed));
        self.recheck = std::mem::take(&mut self.recheck).or(passed.and(recheck));
    }
}

pub(crate) struct Selector<'s, 'a> {
    pub(crate) plan: &'s Plan,
    /// For each of the facts, their table if they have one.
    pub(crate) tables: &'s PerFacts<Option<DbTable<'a>>>,
}

impl<'a> Selector<'_, 'a> {
    fn table(&self, selection: &Selection) -> Compiled<&DbTable<'a>> {
        self.tables[selection.facts].as_ref().map_or_else(|| unsupported(UNKNOWN), Ok)
    }

    fn cell_in(&self, selection: &Selection, slot: &Selected, alias: &str) -> Compiled<Cell> {
        if let Selected::View(view) = slot {
            self.table(selection)?.cell(*view, alias)
        } else {
            unsupported(UNKNOWN)
        }
    }

    pub(crate) fn cell(&self, selection: &Selection, column: usize) -> Compiled<Cell> {
        self.cell_in(selection, &selection.slots[column], OWN)
    }

    pub(crate) fn one(&self, relation: Relation) -> Compiled<Selection> {
        <[Selection; 1]>::try_from(self.all(relation)?)
            .map_or_else(|_| unsupported(UNKNOWN), |[only]| Ok(only))
    }

    /// The relation is their union.
    pub(crate) fn all(&self, relation: Relation) -> Compiled<Vec<Selection>> {
        self.called(relation, OWN)
    }

    fn called(&self, relation: Relation, alias: &str) -> Compiled<Vec<Selection>> {
        let op = self.plan.op(relation);
        let input = match op {
            &Op::Scan(table, width) => {
                let slots = (0..width).map(Selected::View).collect();
                return Ok(vec![Selection { facts: table, slots, ..Selection::default() }]);
            }
            Op::Union(inputs) => {
                let each = inputs.iter().map(|&it| self.called(it, alias));
                return Ok(each.collect::<Compiled<Vec<_>>>()?.concat());
            }
            Op::SemiJoin(join) => join.left,
            Op::Project(input, _)
            | Op::Test(input, _)
            | Op::Present(input, _)
            | Op::Filter(input, _)
            | Op::Having(input, ..)
            | Op::Repeated(input, _) => *input,
            _ => return unsupported(UNKNOWN),
        };
        let mut selections = self.called(input, alias)?;
        selections.iter_mut().try_for_each(|selection| self.apply(op, selection, alias))?;
        Ok(selections)
    }

    fn apply(&self, op: &Op, selection: &mut Selection, alias: &str) -> Compiled<()> {
        let picked = |selection: &Selection, columns: &[usize]| {
            columns.iter().map(|&at| selection.slots[at].clone()).collect::<Vec<_>>()
        };
        match op {
            Op::Project(_, columns) => selection.slots = picked(selection, columns),
            &Op::Having(_, ref columns, comparator, size) => self.group(
                selection,
                &picked(selection, columns),
                when!("count(*) {} {size}", sign(comparator)),
            )?,
            Op::Test(_, formula) => self.test(selection, &formula.expression)?,
            Op::Present(_, columns) => {
                columns.iter().try_for_each(|&column| {
                    self.filter(selection, (column, Comparator::Unequal, Value::NULL), alias)
                })?;
            }
            Op::Filter(_, condition) if let Some(parts) = condition.on_one_column() => {
                self.filter(selection, parts, alias)?
            }
            Op::Repeated(_, columns) => {
                columns.iter().try_for_each(|&column| {
                    self.filter(selection, (column, Comparator::Unequal, Value::NULL), alias)
                })?;
                self.group(selection, &picked(selection, columns), when!("count(*) > 1"))?;
            }
            Op::SemiJoin(join @ SemiJoin { such_that: None, keep_matched: false, .. }) => {
                self.unmatched(selection, join)?
            }
            _ => return unsupported(UNKNOWN),
        }
        Ok(())
    }

    fn test(&self, selection: &mut Selection, expression: &Expression) -> Compiled<()> {
        let readings = self.table(selection)?.readings;
        let operand = |column| self.cell(selection, column).map(Operand::Cell);
        let Inexact { sql, recheck } = Compiler::new(readings, &operand).truth(expression)?;
        let (sql, decided) = match deciding_columns(expression) {
            Some(columns) => {
                let bare = |column| {
                    Ok(Operand::Cell(Cell { missing: Logic::Never, ..self.cell(selection, column)? }))
                };
                let present = columns.into_iter().map(|column| Ok(self.cell(selection, column)?.present()));
                let sql = Compiler::new(readings, &bare).truth(expression)?.sql;
                (sql, Some(Logic::all(present.collect::<Compiled<Vec<_>>>()?)))
            }
            None => (sql, None),
        };
        selection.add_recheck(recheck);
        selection.slots.push(Selected::Outcome(selection.tests.len()));
        selection.tests.push(SqlTest { sql, decided, kept: [true; 3] });
        Ok(())
    }

    fn filter(
        &self,
        selection: &mut Selection,
        (column, comparator, value): (usize, Comparator, Value),
        alias: &str,
    ) -> Compiled<()> {
        let is_equal = comparator == Comparator::Equal;
        match (selection.slots[column].clone(), comparator) {
            (Selected::Outcome(test), Comparator::Equal | Comparator::Unequal) => {
                let outcomes =
                    selection.tests[test].kept.iter_mut().zip([Value::TRUE, Value::FALSE, Value::NULL]);
                outcomes.for_each(|(is_kept, outcome)| *is_kept &= (outcome == value) == is_equal);
            }
            (slot @ Selected::View(_), Comparator::Equal | Comparator::Unequal) if value == Value::NULL => {
                let cell = self.cell_in(selection, &slot, alias)?;
                selection.conditions.push(if is_equal { cell.absent() } else { cell.present() });
                selection.add_recheck(cell.recheck);
            }
            _ => return unsupported(UNKNOWN),
        }
        Ok(())
    }

    fn group(&self, selection: &mut Selection, slots: &[Selected], having: Logic) -> Compiled<()> {
        let mut keys = Vec::new();
        for slot in slots {
            let key = self.table(selection)?.readings.key(&self.cell_in(selection, slot, OWN)?);
            selection.add_recheck(key.recheck);
            keys.push(key.sql);
        }
        selection.group = Some(GroupBy { keys, having });
        Ok(())
    }

    fn unmatched(&self, selection: &mut Selection, join: &SemiJoin) -> Compiled<()> {
        let ([known], target) = (&self.called(join.right, TARGET)?[..], self.one(join.right)?) else {
            return unsupported(UNKNOWN);
        };
        let readings = self.table(selection)?.readings;
        let mut equal = Vec::new();
        let mut target_recheck = target.recheck.clone();
        for &(column, target_column) in &join.on {
            let cell = self.cell(selection, column)?;
            let [own, other] =
                readings.identities([&cell, &self.cell_in(known, &known.slots[target_column], TARGET)?])?;
            equal.push(when!("{} = {}", other.sql, own.sql));
            let [_, counted] = readings.identities([&cell, &self.cell(&target, target_column)?])?;
            target_recheck = target_recheck.or(counted.recheck);
            // An odd text equals no text of a table that has none, so only the rows that come back need the look.
            match cell.kind {
                DbType::Text => {
                    selection.recheck_if_chosen =
                        std::mem::take(&mut selection.recheck_if_chosen).or(own.recheck)
                }
                _ => selection.add_recheck(own.recheck),
            }
        }
        let matching = Logic::all(equal).and(known.chosen());
        let other = self.table(known)?.called(TARGET);
        selection.conditions.push(when!("NOT EXISTS (SELECT 1 FROM {}{})", other, matching.clause()));
        selection.target_recheck = Some((target.facts, target_recheck));
        Ok(())
    }
}
