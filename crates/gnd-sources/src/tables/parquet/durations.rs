//! Parquet has no type for a duration. Arrow stores one as an integer, and notes its unit in a schema of its own.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

/// The nanoseconds of each step, by the name of each column of durations.
pub(super) fn units(file: &FileMetaData) -> HashMap<String, i128> {
    let noted = file.key_value_metadata().into_iter().flatten().find(|pair| pair.key == "ARROW:schema");
    let bytes = noted.and_then(|pair| BASE64_STANDARD.decode(pair.value.as_ref()?).ok());
    bytes.and_then(|bytes| of_schema(&bytes)).unwrap_or_default()
}

fn of_schema(bytes: &[u8]) -> Option<HashMap<String, i128>> {
    // The message follows a marker and its length.
    let message = if bytes.starts_with(&[0xFF; 4]) { bytes.get(8..)? } else { bytes.get(4..)? };
    let MessageHeaderRef::Schema(schema) = MessageRef::read_as_root(message).ok()?.header().ok()?? else {
        return None;
    };
    Some(schema.fields().ok()??.iter().flatten().filter_map(of_field).collect())
}

fn of_field(field: FieldRef<'_>) -> Option<(String, i128)> {
    let TypeRef::Duration(duration) = field.type_().ok()?? else { return None };
    let nanoseconds = match duration.unit().ok()? {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    };
    Some((field.name().ok()??.into(), nanoseconds))
}
