//! The operators. Each gives the same rows in the same order on any number of threads.

mod bits;
mod crossings;
pub(crate) mod graph;
mod groups;
mod index;
mod join;
pub(crate) mod lists;
mod lookup;
mod overlaps;
mod rows;
mod semi_join;
mod spread;
pub(crate) mod strong_groups;
mod summarise;
pub(crate) mod walk;

pub use crossings::{Crossings, Group, Reach};
pub use graph::{LoopGroup, Loops, groups_in_dependency_order, loop_groups, loop_through};
pub(crate) use graph::{describe_loops, loop_edges, reached, triangles};
pub(crate) use groups::repeated;
pub(crate) use index::{Index, NO_ROW, leaders};
pub(crate) use join::join;
pub(crate) use lookup::lookup;
pub(crate) use overlaps::overlaps;
pub(crate) use rows::{
    append, concatenate, count, count_present, distinct, filter, gather, gather_column, present, sort, test,
    union, window,
};
pub(crate) use semi_join::semi_join;
pub use summarise::summarise;

/// Work on fewer rows than this is not worth handing to another thread.
const PARALLEL_ROWS: usize = 1 << 14;
/// A loop that reads at random asks for what it will need so many rows on.
const LEAD: usize = 32;

/// An operator would have produced or compared more rows than it may.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OverBudget;
