//! Sums up all that decides which keys a rule gives. Snapshots store it, so it must not change.

use gnd_core::cell::column_key;
use gnd_core::sha256_hex;
use gnd_document::{Node, canonical_form};
use serde_json::json;

use super::declare::{Body, Declared};
use super::facts::FactsSpec;

/// What a rule may change without changing a key.
const WITHOUT_EFFECT: [&str; 5] = ["remedy", "advisory", "min_subjects", "baseline", "allow_unmatched"];

/// Where the facts are is left out, so that a table can move. The rule that `types` adds is not `written`.
pub(super) fn of(rule: &Declared, written: Option<Node<'_>>, facts: &[FactsSpec]) -> String {
    let reading = |&(at, column): &(usize, usize)| {
        let (FactsSpec { name, dialect, .. }, column) = (&facts[at], &facts[at].columns[column]);
        let mut missing = dialect.missing.clone();
        missing.sort();
        let cell_type = column.cell_type.map(|it| it.word());
        let date_format = dialect.date_format.as_ref().map(|it| it.as_str());
        json!([name, column_key(&column.name), cell_type, missing, date_format]).to_string()
    };
    let mut columns: Vec<String> = rule.reads.iter().map(reading).collect();
    columns.sort();
    columns.dedup();
    let spec = &facts[rule.facts];
    let identifying = match &rule.body {
        Body::Table(table) if table.holds_the_key() => &spec.key[..],
        Body::Table(_) => &[],
        Body::Graph(_) => spec.edge.as_ref().map_or(&[][..], |ends| ends),
    };
    let identifying: Vec<&str> = identifying.iter().map(|name| name.0.as_str()).collect();
    let written = written.map(|node| canonical_form(node, &WITHOUT_EFFECT));
    sha256_hex(json!([written, identifying, columns]).to_string().as_bytes())
}
