//! A row as Trino encodes it, which is also how it encodes a row inside a cell.

use std::borrow::Cow;

use serde_json::value::RawValue;

/// A number keeps its spelling, and a cell that holds an array is its JSON.
pub(crate) fn json_row(row: &RawValue) -> Result<Vec<Option<Cow<'_, str>>>, serde_json::Error> {
    serde_json::from_str::<Vec<&RawValue>>(row.get())?.into_iter().map(text).collect()
}

fn text(cell: &RawValue) -> Result<Option<Cow<'_, str>>, serde_json::Error> {
    Ok(match cell.get() {
        "null" => None,
        json if json.starts_with('"') && json.contains('\\') => {
            Some(serde_json::from_str::<String>(json)?.into())
        }
        json => Some(json.trim_matches('"').into()),
    })
}
