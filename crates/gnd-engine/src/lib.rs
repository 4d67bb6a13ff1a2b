//! Relational plans, their evaluator, and the comparison with a baseline. Internal to `gnd`: nothing here is
//! a stable interface.
//!
//! The engine knows no rule language, does no I/O and words nothing.

mod aggregates;
mod arithmetic;
mod baseline;
mod blame;
mod condition;
mod derive;
mod evaluate;
pub mod expression;
mod finding;
mod judge;
mod moments;
mod ops;
mod origin;
mod plan;
mod reason;
mod rule;
mod spellings;
mod world;

pub use aggregates::{Aggregates, Measure};
pub use arithmetic::Function;
pub use baseline::{Comparison, Novelty, compare, copies, renamed};
pub use blame::{Blame, Cause, Culprit, blame};
pub use condition::{Collation, Comparator, Condition, Term, Truth};
pub use derive::{BodyAtom, Clause, Definition, Program, Reduction};
pub use evaluate::{Answer, Evaluator};
pub use expression::Fold;
pub use finding::{Finding, Offenders, Status};
pub use judge::{BoundRule, Settings, judge_all};
pub use moments::Moments;
pub use ops::{
    Crossings, Group, LoopGroup, Loops, Reach, groups_in_dependency_order, loop_groups, loop_through,
    summarise,
};
pub use origin::place;
pub use plan::{CHAIN_COLUMNS, ColumnSet, Crossed, Op, Plan, Relation, SemiJoin, Variable, Window};
pub use reason::Reason;
pub use rule::{Layout, Offence, Precondition, RowShape, RulePlan, Sources, Test};
pub use spellings::Spellings;
pub use world::{Halt, World};
