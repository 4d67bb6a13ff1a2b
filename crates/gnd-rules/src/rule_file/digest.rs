//! Sums up all that decides which keys a rule gives. Snapshots store it, so it must not change.

use gnd_core::cell::column_key;
use gnd_core::{TableId, sha256_hex};
use gnd_facts::{ColumnId, FactsSpec, PerFacts};
use serde_json::json;

use super::scope::Usage;

/// What a rule may change without changing a key.
pub(super) const WITHOUT_EFFECT: [&str; 8] =
    ["remedy", "advisory", "min_subjects", "baseline", "allow_unmatched", "tolerate", "show", "tags"];

/// Where the facts are is left out, so that a table can move. The rule that `types` adds is not `written`.
pub(super) fn of(
    written: Option<&str>,
    own: TableId,
    usage: &Usage,
    known_by: &[String],
    facts: &PerFacts<FactsSpec>,
) -> String {
    let reading = |&(at, column): &(TableId, ColumnId)| {
        let FactsSpec { name, dialect, columns, .. } = &facts[at];
        let column = &columns[column];
        let mut missing = dialect.missing.clone();
        missing.sort();
        let cell_type = column.cell_type.map(|it| it.word());
        let date_format = dialect.date_format.as_ref().map(|it| it.as_str());
        json!([name, column_key(&column.name), cell_type, missing, date_format]).to_string()
    };
    let mut columns: Vec<String> = usage.columns.iter().map(reading).collect();
    columns.sort();
    columns.dedup();
    let mut parts = vec![json!(written), json!(usage.identifying), json!(columns)];
    parts.extend((!known_by.is_empty()).then(|| json!({ "by": known_by })));
    parts.extend((!usage.sets.is_empty()).then(|| json!({ "sets": usage.sets })));
    let read = [own].into_iter().chain(usage.other_facts.iter().copied());
    for spec in read.flat_map(|id| FactsSpec::lineage(facts, id)).map(|id| &facts[id]) {
        let texts = [spec.filter.as_ref().map(|it| &it.text), spec.query.as_ref().map(|it| &it.text)];
        let words = texts.map(|text| text.map(|text| Vec::from_iter(text.split_whitespace())));
        parts.extend((words != [None, None]).then(|| json!([spec.name, words])));
    }
    sha256_hex(json!(parts).to_string().as_bytes())
}
