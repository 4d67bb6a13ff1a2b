//! Compiles a plan's relations. Each becomes some choices among the rows of the rule's table.

use gnd_core::{TableId, Value};
use gnd_engine::expression::Expression;
use gnd_engine::{Comparator, Op, Plan, Relation, SemiJoin};
use gnd_facts::PerFacts;

use crate::cell::Cell;
use crate::column::DbType;
use crate::condition::SqlTest;
use crate::formula::sign;
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::table::{DbTable, OWN, TARGET, join_alias};

const UNKNOWN: &str = "its plan has no SQL";

#[derive(Clone)]
enum Selected {
    View(usize),
    /// What the test at this position gave.
    Outcome(usize),
    /// A view of the row that the join at this position matches.
    Joined {
        join: usize,
        facts: TableId,
        view: usize,
    },
    /// How many rows a join matches. A rule runs in SQL only if that is never more than one.
    Matches,
    /// Whether its range overlaps another. That is left to the evaluator.
    Overlap,
}

#[derive(Clone, Default)]
pub(crate) struct Selection {
    pub(crate) facts: TableId,
    slots: Vec<Selected>,
    tests: Vec<SqlTest>,
    conditions: Vec<Logic>,
    /// The rows for which the rest may be wrong.
    pub(crate) recheck: Logic,
    /// The same among the rows of the tables that it joins or refers to, each called by its own alias.
    pub(crate) target_rechecks: Vec<(TableId, Logic)>,
    /// The clauses that give each row its matches.
    pub(crate) joins: Vec<String>,
    /// Only the rows for which this condition on a window holds.
    pub(crate) window: Option<String>,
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
        match *slot {
            Selected::View(view) => self.table(selection)?.cell(view, alias),
            Selected::Joined { join, facts, view } if let Some(table) = &self.tables[facts] => {
                table.cell(view, &join_alias(join))
            }
            _ => unsupported(UNKNOWN),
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
            Op::Lookup { left: input, .. }
            | Op::Overlaps { input, .. }
            | Op::Project(input, _)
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
            Op::Lookup { right, on, .. } => self.join(selection, *right, on)?,
            Op::Overlaps { per, ends, .. } => self.overlaps(selection, per, *ends)?,
            _ => return unsupported(UNKNOWN),
        }
        Ok(())
    }

    fn test(&self, selection: &mut Selection, expression: &Expression) -> Compiled<()> {
        let (test, recheck) =
            SqlTest::new(self.table(selection)?, expression, &|column| self.cell(selection, column))?;
        selection.add_recheck(recheck);
        selection.slots.push(Selected::Outcome(selection.tests.len()));
        selection.tests.push(test);
        Ok(())
    }

    fn join(&self, selection: &mut Selection, right: Relation, on: &[usize]) -> Compiled<()> {
        let readings = self.table(selection)?.readings()?;
        let target = self.one(right)?;
        let join = selection.joins.len();
        let alias = join_alias(join);
        let mut matching = Vec::new();
        for (&column, slot) in on.iter().zip(&target.slots) {
            let cell = self.cell(selection, column)?;
            let [matched, counted] = [&alias[..], OWN].map(|alias| self.cell_in(&target, slot, alias));
            let [matched, counted] = [matched?, counted?];
            let [own, other] = readings.identities([&cell, &matched])?;
            let [_, key] = readings.identities([&cell, &counted])?;
            matching.extend([when!("{} = {}", other.sql, own.sql), cell.present(), matched.present()]);
            selection.add_recheck(own.recheck.or(cell.recheck));
            selection.target_rechecks.push((target.facts, key.recheck.or(counted.recheck)));
        }
        selection.joins.push(format!(
            " LEFT JOIN {} ON {}",
            self.table(&target)?.called(&alias),
            Logic::all(matching).bare()
        ));
        for slot in &target.slots {
            let &Selected::View(view) = slot else { return unsupported(UNKNOWN) };
            selection.slots.push(Selected::Joined { join, facts: target.facts, view });
        }
        selection.slots.push(Selected::Matches);
        Ok(())
    }

    fn overlaps(&self, selection: &mut Selection, per: &[usize], ends: [usize; 2]) -> Compiled<()> {
        let readings = self.table(selection)?.readings()?;
        let keys =
            self.keys(selection, &Vec::from_iter(per.iter().map(|&at| selection.slots[at].clone())))?;
        let [from, to] = ends.map(|end| self.cell(selection, end));
        let Inexact { sql, recheck } = crate::overlaps::suspects(readings, &keys, [&from?, &to?])?;
        selection.add_recheck(recheck);
        selection.window = Some(sql);
        selection.slots.push(Selected::Overlap);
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
            (Selected::Overlap, _) | (Selected::Matches, Comparator::AtMost) => {}
            (Selected::Matches, _) => selection.conditions.push(Logic::Never),
            (
                slot @ (Selected::View(_) | Selected::Joined { .. }),
                Comparator::Equal | Comparator::Unequal,
            ) if value == Value::NULL => {
                let cell = self.cell_in(selection, &slot, alias)?;
                selection.conditions.push(if is_equal { cell.absent() } else { cell.present() });
                selection.add_recheck(cell.recheck);
            }
            _ => return unsupported(UNKNOWN),
        }
        Ok(())
    }

    fn group(&self, selection: &mut Selection, slots: &[Selected], having: Logic) -> Compiled<()> {
        selection.group = Some(GroupBy { keys: self.keys(selection, slots)?, having });
        Ok(())
    }

    fn keys(&self, selection: &mut Selection, slots: &[Selected]) -> Compiled<Vec<String>> {
        let mut keys = Vec::new();
        for slot in slots {
            let key = self.table(selection)?.key(&self.cell_in(selection, slot, OWN)?);
            selection.add_recheck(key.recheck);
            keys.push(key.sql);
        }
        Ok(keys)
    }

    fn unmatched(&self, selection: &mut Selection, join: &SemiJoin) -> Compiled<()> {
        let ([known], target) = (&self.called(join.right, TARGET)?[..], self.one(join.right)?) else {
            return unsupported(UNKNOWN);
        };
        let table = self.table(selection)?;
        let mut equal = Vec::new();
        let mut target_recheck = target.recheck.clone();
        for &(column, target_column) in &join.on {
            let cell = self.cell(selection, column)?;
            let [own, other] =
                table.identities([&cell, &self.cell_in(known, &known.slots[target_column], TARGET)?])?;
            equal.push(when!("{} = {}", other.sql, own.sql));
            let [_, counted] = table.identities([&cell, &self.cell(&target, target_column)?])?;
            target_recheck = target_recheck.or(counted.recheck);
            // An odd text equals no text of a table that has none, so only the rows that come back need the look.
            match cell.kind {
                DbType::Text if !table.is_portable() => {
                    selection.recheck_if_chosen =
                        std::mem::take(&mut selection.recheck_if_chosen).or(own.recheck)
                }
                _ => selection.add_recheck(own.recheck),
            }
        }
        let matching = Logic::all(equal).and(known.chosen());
        let other = self.table(known)?.called(TARGET);
        selection.conditions.push(when!("NOT EXISTS (SELECT 1 FROM {}{})", other, matching.clause()));
        selection.target_rechecks.push((target.facts, target_recheck));
        Ok(())
    }
}
