//! Relational plans, their evaluator, and the comparison with a baseline. Internal to `gnd`: nothing here is
//! a stable interface.
//!
//! The engine knows no rule language, does no I/O and words nothing.

mod aggregates;
mod arithmetic;
mod baseline;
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

pub use aggregates::{Aggregates, Measure};
pub use arithmetic::Function;
pub use baseline::{Comparison, Novelty, compare, copies, renamed};
pub use condition::{Collation, Comparator, Condition, Term, Truth};
pub use derive::{Atom, Clause, Definition, Fold, Halt, Program, Reduction, World};
pub use evaluate::{Answer, Evaluator};
pub use finding::{Finding, Loops, Offenders, Status};
pub use judge::{BoundRule, Settings, judge_all};
pub use moments::Moments;
pub use ops::{
    Blame, CHAIN_COLUMNS, Cause, Crossings, Culprit, Group, LoopGroup, Reach, blame,
    groups_in_dependency_order, loop_groups, loop_through, summarise,
};
pub use origin::place;
pub use plan::{ColumnSet, Op, Plan, Relation, SemiJoin, Variable, Window};
pub use reason::Reason;
pub use rule::{Layout, Offence, Precondition, RowShape, RulePlan, Test};
pub use spellings::Spellings;
