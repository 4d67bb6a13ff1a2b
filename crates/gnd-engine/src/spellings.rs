//! Gives offending rows the spellings of the facts that they came from, after [`Moments`](crate::Moments) took those away.
//!
//! A *paired* table has the columns of a relation as it was judged, and then the same columns as they were written.

use std::collections::BTreeMap;

use gnd_core::{Facts, Pool, Table, TableId};

use crate::evaluate::Evaluator;
use crate::ops::{self, Index, NO_ROW};
use crate::plan::{Join, Op};
use crate::world::{Halt, World};
use crate::{Finding, Offenders, Plan, Precondition, Relation, RulePlan, Status};

/// Some stored tables as they were written.
#[derive(Debug)]
pub struct Spellings(pub(crate) BTreeMap<TableId, Table>);

impl Spellings {
    /// `finding` is what `rule` found in `world`.
    pub fn restore(
        &self,
        finding: &mut Finding,
        rule: &RulePlan,
        world: &World,
        pool: &Pool,
        join_rows: u64,
    ) {
        if self.0.is_empty() {
            return;
        }
        let evaluator = Evaluator::new(&rule.plan, world, pool, join_rows);
        let plan = &rule.plan;
        let paired = BTreeMap::new();
        let mut tracer = Tracer { spellings: self, plan, world, pool, join_rows, evaluator, paired };
        for part in &mut finding.parts {
            let undecided = rule.preconditions.iter().filter_map(|precondition| match precondition {
                Precondition::Undecided { rows, .. } if rows.rows.width() == part.rows.width() => {
                    Some(rows.rows)
                }
                _ => None,
            });
            let sources = match finding.status {
                Status::Broken => vec![rule.offences[part.offence].rows],
                _ => undecided.collect(),
            };
            // Past the limit on joins, a row keeps the spelling that stood for its instant.
            let paired: Vec<Table> = sources.into_iter().filter_map(|it| tracer.trace(it).ok()).collect();
            let paired = ops::concatenate(&Vec::from_iter(&paired), 2 * part.rows.width());
            restore_part(part, &paired, pool);
        }
    }

    /// The facts as they were written.
    pub fn written(&self, mut facts: Facts) -> Facts {
        self.0.iter().for_each(|(table, rows)| facts.0[table.0].rows = rows.clone());
        facts
    }
}

fn restore_part(part: &mut Offenders, paired: &Table, pool: &Pool) {
    let written = spelt(&part.rows, paired, pool);
    if let Some(loops) = &mut part.loops {
        let nodes: foldhash::HashMap<_, _> =
            (0..written.len()).rev().map(|row| (part.rows.cell(row, 0), written.cell(row, 0))).collect();
        loops.cycle.iter_mut().for_each(|node| *node = *nodes.get(node).unwrap_or(node));
    }
    part.rows = ops::sort(&written, pool);
}

fn beside(left: &Table, right: &Table) -> Table {
    Table::new([left.columns(), right.columns()].concat(), left.len())
}

/// `rows` as `paired` has them written. Equal rows take its spellings in turn, from the least, so each is listed once.
fn spelt(rows: &Table, paired: &Table, pool: &Pool) -> Table {
    let width = rows.width();
    if width == 0 || rows.is_empty() {
        return rows.clone();
    }
    let leaders = Index::new(rows.clone()).find_all(&paired.project(0..width));
    let wanted = (0..).zip(leaders).filter(|&(_, leader)| leader != NO_ROW).map(|(row, _)| row);
    let paired = ops::sort(&ops::gather(paired, &wanted.collect::<Vec<u32>>()), pool);
    let runs = Index::new(paired.project(0..width));
    let mut taken = vec![0; paired.len()];
    let pick = |(row, first): (u32, u32)| {
        let Some(taken) = taken.get_mut(first as usize) else { return paired.len() as u32 + row };
        let next = first + *taken;
        *taken += 1;
        if runs.leader_of().get(next as usize) == Some(&first) { next } else { first }
    };
    let picks: Vec<u32> = (0..).zip(runs.find_all(rows)).map(pick).collect();
    ops::gather(&ops::concatenate(&[&paired.project(width..2 * width), rows], width), &picks)
}

struct Tracer<'a> {
    spellings: &'a Spellings,
    plan: &'a Plan,
    world: &'a World,
    pool: &'a Pool,
    join_rows: u64,
    evaluator: Evaluator<'a>,
    /// By the node of the plan.
    paired: BTreeMap<usize, Table>,
}

impl Tracer<'_> {
    /// A plan is as deep as its author likes, so this keeps its own stack.
    fn trace(&mut self, wanted: Relation) -> Result<Table, Halt> {
        let mut stack = vec![wanted];
        while let Some(relation) = stack.pop() {
            if self.paired.contains_key(&relation.node) {
                continue;
            }
            let rows = self.evaluator.rows(relation)?;
            let mut lacking = self.plan.op(relation).sources();
            lacking.retain(|input| !self.paired.contains_key(&input.node));
            if rows.is_empty() || rows.width() == 0 {
                self.paired.insert(relation.node, beside(&rows, &rows));
            } else if lacking.is_empty() {
                self.paired.insert(relation.node, self.pair(relation, &rows)?);
            } else {
                stack.extend([relation].into_iter().chain(lacking));
            }
        }
        Ok(self.paired[&wanted.node].clone())
    }

    fn stored(&self, table: TableId) -> [&Table; 2] {
        let rows = &self.world.facts[table].rows;
        [rows, self.spellings.0.get(&table).unwrap_or(rows)]
    }

    fn pair(&self, relation: Relation, rows: &Table) -> Result<Table, Halt> {
        let op = self.plan.op(relation);
        let inputs: Vec<&Table> = op.sources().iter().map(|input| &self.paired[&input.node]).collect();
        let from =
            |input: &Table, columns: std::ops::Range<usize>| spelt(&rows.project(columns), input, self.pool);
        Ok(match (op, &inputs[..]) {
            (Op::Scan(table, _), _) => beside(rows, self.stored(*table)[1]),
            (Op::Values { among, except }, _) => {
                let kept = among.iter().filter(|column| except.binary_search(column).is_err());
                let paired = kept.map(|&(table, column)| {
                    let [judged, written] = self.stored(table).map(|rows| rows.project([column]));
                    beside(&judged, &written)
                });
                ops::concatenate(&Vec::from_iter(&paired.collect::<Vec<_>>()), 2)
            }
            (Op::Project(input, columns), [paired]) => {
                paired.project(columns.iter().copied().chain(columns.iter().map(|at| at + input.width())))
            }
            (Op::Union(_), _) => ops::concatenate(&inputs, 2 * rows.width()),
            (Op::Join(join), _) => beside(rows, &spelt(rows, &self.joined(join, &inputs)?, self.pool)),
            (Op::Triangles(_), [edges]) => {
                beside(rows, &beside(&from(edges, 0..2), &from(edges, 1..3).project([1])))
            }
            // The others choose among the rows of their input, and may add columns.
            (_, [paired]) => {
                let width = paired.width() / 2;
                beside(rows, &beside(&from(paired, 0..width), &rows.project(width..rows.width())))
            }
            _ => beside(rows, rows),
        })
    }

    /// The same join, which also carries each output as the first input that has it spells it.
    fn joined(&self, join: &Join, paired: &[&Table]) -> Result<Table, Halt> {
        let unused = join.inputs.iter().flat_map(|(_, variables)| variables).max().map_or(0, |last| last + 1);
        let mut unspelt: foldhash::HashSet<_> = join.output.iter().collect();
        let mut wider = join.clone();
        let mut tables = Vec::new();
        for ((_, variables), table) in wider.inputs.iter_mut().zip(paired) {
            let width = variables.len();
            let carried: Vec<usize> = (0..width).filter(|&at| unspelt.remove(&variables[at])).collect();
            tables.push(table.project((0..width).chain(carried.iter().map(|at| width + at))));
            let added: Vec<_> = carried.iter().map(|&at| unused + variables[at]).collect();
            variables.extend(added);
        }
        wider.output.extend(join.output.iter().map(|variable| unused + variable));
        Ok(ops::join(&Vec::from_iter(&tables), &wider, self.join_rows)?)
    }
}
