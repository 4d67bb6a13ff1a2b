//! The kinds of rule. Each has one file, with its syntax, its plan, its messages and its entry in `gnd explain`.

mod acyclic;
mod aggregate;
mod allow;
mod check;
mod columns;
mod count;
mod dbt_test;
mod forbid;
mod independent;
mod layers;
mod no_orphans;
mod no_overlap;
mod reachable;
mod references;
mod required;
mod types;
mod unique;

use gnd_core::{Diagnostics, Pool, Table};
use gnd_document::{Definitions, Fields, Node, Shape, Spanned};
use gnd_facts::FactsRead;
use serde_json::Value as Json;

pub(super) use self::dbt_test::DbtTest;
pub use self::dbt_test::plans_of_test;
pub(super) use self::types::Types;
use super::graph::{Matches, Nodes};
use super::planner::{Claim, Planner};
use super::scope::{Field, Scope};

pub(super) static KINDS: &[KindRow] = &[
    row::<unique::Unique>(),
    row::<required::Required>(),
    row::<references::References>(),
    row::<check::RowCheck>(),
    row::<count::Count>(),
    row::<aggregate::Aggregate>(),
    row::<no_overlap::NoOverlap>(),
    row::<columns::Columns>(),
    row::<acyclic::Acyclic>(),
    row::<layers::Layers>(),
    row::<forbid::Forbid>(),
    row::<independent::Independent>(),
    row::<allow::Allow>(),
    row::<reachable::Reachable>(),
    row::<no_orphans::NoOrphans>(),
];

/// How a kind of rule is written.
trait RuleKind: RuleBody + Sized + 'static {
    const KEY: &str;
    /// What the schema says of the key.
    const SYNTAX: &str;
    /// What `gnd explain` says that it means, and an example.
    const EXPLAINED: [&str; 2];
    /// Those that it takes of the keys that only some kinds have, such as `indirect` and `join`.
    const OPTIONS: &[&str] = &["join", "show"];
    type Written: Shape;

    /// Reports what is wrong to `scope`, and names there the columns that it reads.
    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self>;
}

/// What a valid rule of some kind means.
pub(super) trait RuleBody {
    fn plan(&self, planner: &mut Planner<'_>) -> Claim;

    /// For a rule with patterns: the rows of its [parameters](Planner::parameter), given the nodes of its graph.
    fn matches(&self, _nodes: &Nodes<'_>, _pool: &mut Pool) -> Matches {
        Matches::default()
    }

    /// For any other rule: the rows of its parameters, given what is known of its facts.
    fn arguments(&self, _read: &FactsRead, _pool: &mut Pool) -> Vec<Table> {
        Vec::new()
    }

    /// If what offends is no single row: the columns of its facts that it has one value of.
    fn group_columns(&self) -> Option<&[Field]> {
        None
    }

    /// Whether a row offends whatever the other rows of its facts.
    fn judges_rows_apart(&self) -> bool {
        false
    }
}

/// Validates a rule whose shape is right.
pub(super) type Declare = Box<dyn Fn(&mut Scope<'_, '_>) -> Option<Box<dyn RuleBody>>>;

pub(super) struct KindRow {
    pub(super) key: &'static str,
    pub(super) options: &'static [&'static str],
    pub(super) decode: fn(Node<'_>, &mut Diagnostics) -> Option<Declare>,
    pub(super) describe: fn(&mut Json, &mut Definitions),
    explained: [&'static str; 2],
}

const fn row<K: RuleKind>() -> KindRow {
    KindRow {
        key: K::KEY,
        options: K::OPTIONS,
        decode: |node, errors| {
            let written = Spanned::<K::Written>::decode(node, errors)?;
            Some(Box::new(move |scope| Some(Box::new(K::declare(&written, scope)?))))
        },
        describe: |schema, definitions| {
            Fields::describe::<Option<K::Written>>(K::KEY, K::SYNTAX, schema, definitions)
        },
        explained: K::EXPLAINED,
    }
}

/// The name of each kind, its meaning and an example.
pub fn explained_kinds() -> impl Iterator<Item = (&'static str, String, &'static str)> {
    let kinds = KINDS
        .iter()
        .map(|kind| (kind.key, kind.explained))
        .chain([(Types::NAME, Types::EXPLAINED), (DbtTest::NAME, DbtTest::EXPLAINED)]);
    kinds.map(|(name, [meaning, example])| {
        (name, meaning.replace("{functions}", &super::sql::listed_functions()), example)
    })
}
