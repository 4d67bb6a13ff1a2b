//! The relational operators that every rule compiles to.

use std::sync::Arc;

use gnd_core::cell::DateFormat;
use gnd_core::{StoredColumn, Table, TableId, Value};

use crate::expression::{AggregateCall, Formula, SubqueryValues};
use crate::{Comparator, Condition};

/// How many nodes of a chain are kept. A longer one keeps its ends, with an ellipsis between.
pub const CHAIN_COLUMNS: usize = 8;

/// A bag of rows that a [`Plan`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation {
    pub(crate) node: usize,
    width: usize,
}

impl Relation {
    pub fn width(self) -> usize {
        self.width
    }
}

/// Names a column in a join. Columns with one name must be equal.
pub type Variable = usize;

/// Columns of stored tables. Shared, since many rules may read the same long list.
pub type ColumnSet = Arc<[StoredColumn]>;

#[derive(Clone, Debug)]
pub enum Op {
    /// A table, and its width.
    Scan(TableId, usize),
    Constant(Table),
    /// Rows of this width that an [`Answer`](crate::Answer) gives. Without one there are none.
    Parameter,
    Values {
        among: ColumnSet,
        except: Vec<StoredColumn>,
    },
    Incomplete(TableId),
    Project(Relation, Vec<usize>),
    Append(Relation, Value),
    Filter(Relation, Condition),
    Distinct(Relation),
    Union(Vec<Relation>),
    Join(Join),
    SemiJoin(SemiJoin),
    Count(Relation),
    LoopEdges(Relation),
    Triangles(Relation),
    Present(Relation, Vec<usize>),
    Test(Relation, Formula),
    Window(Relation, Vec<usize>, Window),
    Repeated(Relation, Vec<usize>),
    Having(Relation, Vec<usize>, Comparator, usize),
    Lookup {
        left: Relation,
        right: Relation,
        /// For each leading column of `right`, the one of `left` that it must equal.
        on: Vec<usize>,
    },
    Overlaps {
        input: Relation,
        per: Vec<usize>,
        ends: [usize; 2],
        date_format: Option<DateFormat>,
    },
    Summarise {
        input: Relation,
        per: Vec<usize>,
        aggregates: Vec<AggregateCall>,
        test: Formula,
    },
    Crossings {
        edges: Relation,
        members: Relation,
        groups: Relation,
        listed: Crossed,
    },
    Reached {
        edges: Relation,
        starts: Relation,
    },
}

/// Which edges a search for [crossings](Plan::crossings) gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crossed {
    Directly,
    /// Those, and the first and last edge of each chain through nodes that are in no group.
    EndsOfChains,
    /// Those, and the edges between them.
    WholeChains,
}

impl Op {
    /// The inputs whose cells an operator passes on.
    pub(crate) fn sources(&self) -> Vec<Relation> {
        match self {
            Self::Union(inputs) => inputs.clone(),
            Self::Join(join) => join.inputs.iter().map(|(input, _)| *input).collect(),
            Self::SemiJoin(semi_join) => vec![semi_join.left],
            Self::Project(input, _)
            | Self::Append(input, _)
            | Self::Filter(input, _)
            | Self::Distinct(input)
            | Self::Count(input)
            | Self::LoopEdges(input)
            | Self::Triangles(input)
            | Self::Present(input, _)
            | Self::Test(input, _)
            | Self::Window(input, ..)
            | Self::Repeated(input, _)
            | Self::Having(input, ..)
            | Self::Lookup { left: input, .. }
            | Self::Overlaps { input, .. }
            | Self::Crossings { edges: input, .. } => vec![*input],
            Self::Scan(..)
            | Self::Values { .. }
            | Self::Constant(_)
            | Self::Parameter
            | Self::Incomplete(_)
            | Self::Reached { .. }
            | Self::Summarise { .. } => Vec::new(),
        }
    }
}

/// What a row learns from the rows that agree with it in some columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// How many they are.
    Size,
    /// Its position among them, from one.
    Rank,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub(crate) inputs: Vec<(Relation, Vec<Variable>)>,
    pub(crate) output: Vec<Variable>,
    /// Whether duplicates of the result may be dropped along the way.
    pub(crate) as_set: bool,
}

#[derive(Clone, Debug)]
pub struct SemiJoin {
    pub left: Relation,
    pub right: Relation,
    pub on: Vec<(usize, usize)>,
    /// A further test of a pair, over the left columns and then the right ones.
    pub such_that: Option<Condition>,
    /// True keeps the left rows that have a match, false those that have none.
    pub keep_matched: bool,
}

/// A graph of operators. A relation is computed only when it is needed, and at most once.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) ops: Vec<Op>,
}

impl Plan {
    fn add(&mut self, op: Op, width: usize) -> Relation {
        self.ops.push(op);
        Relation { node: self.ops.len() - 1, width }
    }

    /// What computes `relation`.
    pub fn op(&self, relation: Relation) -> &Op {
        &self.ops[relation.node]
    }

    /// The same plan, with its value in the place of each subquery.
    pub fn bound(&self, values: &SubqueryValues) -> Self {
        let mut plan = self.clone();
        for op in &mut plan.ops {
            match op {
                Op::Test(_, formula) => formula.bind(values),
                Op::Summarise { aggregates, test, .. } => {
                    aggregates.iter_mut().for_each(|aggregate| aggregate.of.bind(values));
                    test.bind(values);
                }
                _ => {}
            }
        }
        plan
    }

    pub fn scan(&mut self, table: TableId, width: usize) -> Relation {
        self.add(Op::Scan(table, width), width)
    }

    pub fn constant(&mut self, rows: Table) -> Relation {
        let width = rows.width();
        self.add(Op::Constant(rows), width)
    }

    /// Rows that are known only once the facts are, such as the nodes that a pattern matches.
    pub fn parameter(&mut self, width: usize) -> Relation {
        self.add(Op::Parameter, width)
    }

    /// Every value of the columns `among` but not in `except`, as one column.
    pub fn values(&mut self, among: ColumnSet, mut except: Vec<StoredColumn>) -> Relation {
        except.sort_unstable();
        self.add(Op::Values { among, except }, 1)
    }

    /// One row without columns if rows of the table may be missing, and no row otherwise.
    pub fn incomplete(&mut self, table: TableId) -> Relation {
        self.add(Op::Incomplete(table), 0)
    }

    pub fn project(&mut self, input: Relation, columns: impl IntoIterator<Item = usize>) -> Relation {
        let columns: Vec<usize> = columns.into_iter().collect();
        let width = columns.len();
        self.add(Op::Project(input, columns), width)
    }

    /// Adds a column that holds `constant` in every row.
    pub fn append(&mut self, input: Relation, constant: Value) -> Relation {
        self.add(Op::Append(input, constant), input.width + 1)
    }

    /// The rows for which `condition` is true.
    pub fn filter(&mut self, input: Relation, condition: Condition) -> Relation {
        self.add(Op::Filter(input, condition), input.width)
    }

    /// The rows in which none of `columns` is null.
    pub fn present(&mut self, input: Relation, columns: impl IntoIterator<Item = usize>) -> Relation {
        self.add(Op::Present(input, columns.into_iter().collect()), input.width)
    }

    /// Adds a column with the [`Outcome`](crate::expression::Outcome) of `formula`.
    pub fn test(&mut self, input: Relation, formula: Formula) -> Relation {
        self.add(Op::Test(input, formula), input.width + 1)
    }

    /// Adds a column with a count over the rows that agree in `columns`.
    pub fn window(
        &mut self,
        input: Relation,
        columns: impl IntoIterator<Item = usize>,
        window: Window,
    ) -> Relation {
        self.add(Op::Window(input, columns.into_iter().collect(), window), input.width + 1)
    }

    /// The rows that have all of `columns`, and agree in them with another row.
    pub fn repeated(&mut self, input: Relation, columns: Vec<usize>) -> Relation {
        self.add(Op::Repeated(input, columns), input.width)
    }

    /// The whole groups of rows that agree in `columns`, whose size compares so with `size`.
    pub fn having(
        &mut self,
        input: Relation,
        columns: Vec<usize>,
        comparator: Comparator,
        size: usize,
    ) -> Relation {
        self.add(Op::Having(input, columns, comparator, size), input.width)
    }

    /// Adds to each row of `left` the row of `right` that starts with its columns `on`, and then how many such rows there are.
    /// Unless there is exactly one, the added cells are null.
    pub fn lookup(&mut self, left: Relation, right: Relation, on: Vec<usize>) -> Relation {
        self.add(Op::Lookup { left, right, on }, left.width + right.width + 1)
    }

    /// Adds a column with an [`Outcome`](crate::expression::Outcome): false if the range between a row's `ends` overlaps that of
    /// another row which agrees with it in `per`, and unknown if it ends before it starts.
    pub fn overlaps(
        &mut self,
        input: Relation,
        per: Vec<usize>,
        ends: [usize; 2],
        date_format: Option<DateFormat>,
    ) -> Relation {
        self.add(Op::Overlaps { input, per, ends, date_format }, input.width + 1)
    }

    /// For each group of rows that agree in `per`: those columns, the aggregates, and last the outcome of `test` on both.
    /// The test sees the aggregates exactly, and the result holds them as nearly as a cell can. Between the aggregates and the
    /// outcome, a group that fails has what a baseline needs: the digest of each aggregate, and then its harmful moves.
    pub fn summarise(
        &mut self,
        input: Relation,
        per: Vec<usize>,
        aggregates: Vec<AggregateCall>,
        test: Formula,
    ) -> Relation {
        let width = per.len() + 3 * aggregates.len() + 1;
        self.add(Op::Summarise { input, per, aggregates, test }, width)
    }

    /// The edges that lead from one group of nodes to another that is banned for it. `members` pairs nodes with the
    /// positions of their [groups](crate::Group::table). Each row gains [`CHAIN_COLUMNS`] for a shortest chain,
    /// which are null unless the edge is at an end of one.
    pub fn crossings(
        &mut self,
        edges: Relation,
        members: Relation,
        groups: Relation,
        listed: Crossed,
    ) -> Relation {
        self.add(Op::Crossings { edges, members, groups, listed }, edges.width + CHAIN_COLUMNS)
    }

    /// The nodes that one or more `(from, to)` edges lead to from any of `starts`.
    pub fn reached(&mut self, edges: Relation, starts: Relation) -> Relation {
        self.add(Op::Reached { edges, starts }, 1)
    }

    pub fn distinct(&mut self, input: Relation) -> Relation {
        self.add(Op::Distinct(input), input.width)
    }

    /// All rows of `inputs`, duplicates kept.
    pub fn union(&mut self, width: usize, inputs: impl IntoIterator<Item = Relation>) -> Relation {
        self.add(Op::Union(inputs.into_iter().collect()), width)
    }

    /// The natural join of inputs whose columns are named by distinct variables. The evaluator picks the order.
    pub fn join(&mut self, inputs: Vec<(Relation, Vec<Variable>)>, output: Vec<Variable>) -> Relation {
        let width = output.len();
        self.add(Op::Join(Join { inputs, output, as_set: false }), width)
    }

    /// The distinct rows of [`join`](Self::join), often far cheaper than the join itself.
    pub fn join_distinct(
        &mut self,
        inputs: Vec<(Relation, Vec<Variable>)>,
        output: Vec<Variable>,
    ) -> Relation {
        let width = output.len();
        self.add(Op::Join(Join { inputs, output, as_set: true }), width)
    }

    /// The rows of `left` that have (or lack) a row of `right` with equal `on` columns for which `such_that`
    /// is true.
    pub fn semi_join(
        &mut self,
        left: Relation,
        right: Relation,
        on: Vec<(usize, usize)>,
        such_that: Option<Condition>,
        keep_matched: bool,
    ) -> Relation {
        self.add(Op::SemiJoin(SemiJoin { left, right, on, such_that, keep_matched }), left.width)
    }

    /// The rows of `left` whose `columns` are a row of `right`.
    pub fn within(
        &mut self,
        left: Relation,
        columns: impl IntoIterator<Item = usize>,
        right: Relation,
    ) -> Relation {
        self.semi_join(left, right, columns.into_iter().zip(0..).collect(), None, true)
    }

    /// The rows of `left` whose `columns` are no row of `right`.
    pub fn outside(
        &mut self,
        left: Relation,
        columns: impl IntoIterator<Item = usize>,
        right: Relation,
    ) -> Relation {
        self.semi_join(left, right, columns.into_iter().zip(0..).collect(), None, false)
    }

    /// The distinct rows of `left` that are not in `right`.
    pub fn except(&mut self, left: Relation, right: Relation) -> Relation {
        let rest = self.outside(left, 0..left.width, right);
        self.distinct(rest)
    }

    /// All of `input` if `switch` has a row, and nothing otherwise.
    pub fn only_if(&mut self, input: Relation, switch: Relation) -> Relation {
        self.within(input, [], switch)
    }

    /// Each distinct row, followed by how often it occurs. Without columns there is always one row.
    pub fn count(&mut self, input: Relation) -> Relation {
        self.add(Op::Count(input), input.width + 1)
    }

    /// The distinct `(from, to)` rows that lie inside a strongly connected group.
    pub fn loop_edges(&mut self, edges: Relation) -> Relation {
        self.add(Op::LoopEdges(edges), 2)
    }

    /// Each `(a, b, c)` with edges from a to b, b to c and a to c. As a join, a hub would make this quadratic.
    pub fn triangles(&mut self, edges: Relation) -> Relation {
        self.add(Op::Triangles(edges), 3)
    }
}
