//! Computes the relations of a plan on demand.

use gnd_core::{Pool, Table, TableId, Value};

use crate::condition::Condition;
use crate::expression::Expression;
use crate::ops::{self, OverBudget};
use crate::plan::{Op, Plan, Relation, Window};
use crate::world::{Halt, World};

/// What a source has worked out of a plan. The evaluator computes the rest.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    rows: Vec<(Relation, Table)>,
    counts: Vec<(Relation, usize)>,
    /// For the plan of a subquery, what it gives.
    pub value: Option<Expression>,
}

impl Answer {
    /// The operators above `relation` see these rows, and those below it are not run for them.
    pub fn with_rows(mut self, relation: Relation, rows: Table) -> Self {
        self.rows.push((relation, rows));
        self
    }

    /// How many rows `relation` has, whichever of them the evaluator sees.
    pub fn with_count(mut self, relation: Relation, count: usize) -> Self {
        self.counts.retain(|(counted, _)| *counted != relation);
        self.counts.push((relation, count));
        self
    }
}

pub struct Evaluator<'a> {
    plan: &'a Plan,
    world: &'a World,
    pool: &'a Pool,
    join_rows: u64,
    computed: Vec<Option<Table>>,
    counts: &'a [(Relation, usize)],
}

/// Why an operator has no result yet.
enum Pending {
    Inputs(Vec<Relation>),
    Halted(Halt),
}

impl From<OverBudget> for Pending {
    fn from(over: OverBudget) -> Self {
        Self::Halted(over.into())
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(plan: &'a Plan, world: &'a World, pool: &'a Pool, join_rows: u64) -> Self {
        Self { plan, world, pool, join_rows, computed: vec![None; plan.ops.len()], counts: &[] }
    }

    pub fn given(mut self, answer: &'a Answer) -> Self {
        answer.rows.iter().for_each(|(relation, rows)| self.computed[relation.node] = Some(rows.clone()));
        Self { counts: &answer.counts, ..self }
    }

    /// A plan is as deep as its author likes, so this keeps its own stack.
    pub fn rows(&mut self, wanted: Relation) -> Result<Table, Halt> {
        let mut stack = Vec::new();
        loop {
            if let Some(table) = &self.computed[wanted.node] {
                return Ok(table.clone());
            }
            let relation = stack.pop().unwrap_or(wanted);
            if self.computed[relation.node].is_some() {
                continue;
            }
            match self.compute(relation) {
                Ok(table) => self.computed[relation.node] = Some(table),
                Err(Pending::Inputs(inputs)) => stack.extend([relation].into_iter().chain(inputs)),
                Err(Pending::Halted(halt)) => return Err(halt),
            }
        }
    }

    /// How many rows it has. They are not gathered for that alone.
    pub fn count(&mut self, wanted: Relation) -> Result<usize, Halt> {
        match &self.plan.ops[wanted.node] {
            _ if let Some((_, count)) = self.counts.iter().find(|(counted, _)| *counted == wanted) => {
                Ok(*count)
            }
            Op::Present(input, columns) if self.computed[wanted.node].is_none() => {
                Ok(ops::count_present(&self.rows(*input)?, columns))
            }
            _ => Ok(self.rows(wanted)?.len()),
        }
    }

    fn stored(&self, table: TableId) -> Result<&Table, Pending> {
        self.world
            .unavailable
            .get(&table)
            .map_or(Ok(&self.world.facts[table].rows), |halt| Err(Pending::Halted(halt.clone())))
    }

    fn input(&self, relation: Relation) -> Result<&Table, Pending> {
        self.computed[relation.node].as_ref().ok_or_else(|| Pending::Inputs(vec![relation]))
    }

    fn inputs(&self, relations: impl Iterator<Item = Relation> + Clone) -> Result<Vec<&Table>, Pending> {
        let tables: Option<_> =
            relations.clone().map(|relation| self.computed[relation.node].as_ref()).collect();
        tables.ok_or_else(|| Pending::Inputs(relations.collect()))
    }

    fn compute(&self, relation: Relation) -> Result<Table, Pending> {
        Ok(match &self.plan.ops[relation.node] {
            Op::Scan(table, _) => self.stored(*table)?.clone(),
            Op::Constant(rows) => rows.clone(),
            Op::Parameter => Table::empty(relation.width()),
            Op::Values { among, except } => {
                let kept = among.iter().filter(|column| except.binary_search(column).is_err());
                let columns: Vec<Table> = kept
                    .map(|&(table, column)| Ok(self.stored(table)?.project([column])))
                    .collect::<Result<_, Pending>>()?;
                ops::union(&columns.iter().collect::<Vec<_>>(), 1)?
            }
            Op::Incomplete(table) => Table::new(Vec::new(), usize::from(!self.world.facts[*table].complete)),
            Op::Project(input, columns) => self.input(*input)?.project(columns.iter().copied()),
            Op::Append(input, constant) => ops::append(self.input(*input)?, *constant),
            Op::Filter(input, condition) => ops::filter(self.input(*input)?, condition, self.pool),
            Op::Distinct(input) => ops::distinct(self.input(*input)?),
            Op::Union(inputs) => ops::union(&self.inputs(inputs.iter().copied())?, relation.width())?,
            Op::Join(join) => {
                let tables = self.inputs(join.inputs.iter().map(|(input, _)| *input))?;
                ops::join(&tables, join, self.join_rows)?
            }
            // The right side is often a switch that is off, and then the left is never needed.
            Op::SemiJoin(join) if join.keep_matched && self.input(join.right)?.is_empty() => {
                Table::empty(relation.width())
            }
            Op::SemiJoin(join) => {
                let left = self.input(join.left)?;
                ops::semi_join(left, self.input(join.right)?, join, self.pool, self.join_rows)?
            }
            Op::Present(input, columns) => ops::present(self.input(*input)?, columns),
            Op::Test(input, formula) => ops::test(self.input(*input)?, formula, self.pool),
            Op::Window(input, columns, window) => ops::window(self.input(*input)?, columns, *window),
            Op::Repeated(input, columns) => ops::repeated(self.input(*input)?, columns),
            &Op::Having(input, ref columns, comparator, size) => {
                let sized = ops::window(self.input(input)?, columns, Window::Size);
                let is_kept = Condition::column(input.width(), comparator, Value::count(size));
                ops::filter(&sized, &is_kept, self.pool).project(0..input.width())
            }
            Op::Lookup { left, right, on } => ops::lookup(self.input(*left)?, self.input(*right)?, on),
            Op::Overlaps { input, per, ends, date_format } => {
                ops::overlaps(self.input(*input)?, per, *ends, date_format.as_ref(), self.pool)
            }
            Op::Summarise { input, per, aggregates, test } => {
                ops::summarise(self.input(*input)?, per, aggregates, test, self.pool)
            }
            Op::Crossings { edges, members, groups, listed } => {
                ops::Crossings::new(self.input(*edges)?, self.input(*members)?, self.input(*groups)?)?
                    .offending(*listed, self.pool)
            }
            Op::Reached { edges, starts } => ops::reached(self.input(*edges)?, self.input(*starts)?)?,
            Op::Count(input) => ops::count(self.input(*input)?),
            Op::LoopEdges(edges) => ops::loop_edges(self.input(*edges)?)?,
            Op::Triangles(edges) => ops::triangles(self.input(*edges)?, self.join_rows)?,
        })
    }
}
