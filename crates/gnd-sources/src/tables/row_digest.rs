//! Sums up all the cells of a row in one number, by which a baseline knows a row that has no key.
//!
//! Snapshots store what comes of it, so it must not change. It depends on no other row, on no format, and not on the
//! order of the columns.

use gnd_core::cell::{Decimal, Instant, column_key, is_error_marker, plain_truth};
use gnd_core::{Column, Pool, Value};
use gnd_facts::TableDialect;

/// What each cell adds to the digest of its row. A missing one adds nothing.
pub(super) fn terms(
    cells: &[Value],
    pool: &Pool,
    column: &str,
    is_text: bool,
    dialect: &TableDialect,
) -> Vec<u64> {
    let name = hashed(&column_key(column));
    let missing: Vec<u64> = dialect.missing.iter().filter_map(|marker| of_text(marker, dialect)).collect();
    // In a column of the type `text`, the versions `1.1` and `1.10` are two.
    let is_verbatim =
        |text: &str| is_text && Decimal::plain(text).is_some() && Decimal::shortest(text).is_none();
    let of_own = |text| if is_verbatim(text) { Some(hashed(text)) } else { of_text(text, dialect) };
    let of_texts: Vec<_> = (0..pool.text_count()).map(|at| of_own(pool.text_at(at))).collect();
    let term = |&cell: &Value| {
        let own = match cell.text_index() {
            Some(at) => of_texts[at],
            None if let Some(order) = cell.time_order() => Some(of_moment(order)),
            None if let Some(number) = pool.as_decimal(cell) => Some(of_number(&number)),
            None => (cell != Value::NULL).then(|| hashed(&pool.spelling(cell))),
        };
        own.filter(|own| !missing.contains(own)).map_or(0, |own| mixed(mixed(own) ^ name))
    };
    cells.iter().map(term).collect()
}

/// One cell for each row, from the [`terms`] of each column.
pub(super) fn of_rows<'t>(terms: impl Iterator<Item = &'t Vec<u64>>, rows: usize) -> Column {
    let mut sums = vec![0u64; rows];
    for column in terms {
        sums.iter_mut().zip(column).for_each(|(sum, term)| *sum = sum.wrapping_add(*term));
    }
    // A cell holds a whole number of 53 bits.
    gnd_core::column(sums.into_iter().map(|sum| Value::float((sum >> 11) as f64)).collect::<Vec<_>>())
}

fn of_text(text: &str, dialect: &TableDialect) -> Option<u64> {
    // `NA` stays a text, since only other rows could say that it is none.
    if text.is_empty() || is_error_marker(text) {
        return None;
    }
    Some(match Instant::read(text, dialect.date_format.as_ref()) {
        _ if let Some(number) = Decimal::plain(text) => of_number(&number),
        _ if let Some(truth) = plain_truth(text) => hashed(&truth.to_string()),
        Ok(instant) if let Some(order) = Value::of_instant(instant).and_then(Value::time_order) => {
            of_moment(order)
        }
        Ok(instant) => hashed(&Instant { is_zoned: false, ..instant }.to_string()),
        // A list or an object in JSON is the same however it is indented.
        Err(_) if text.starts_with(['[', '{']) => hashed(&text.split_ascii_whitespace().collect::<String>()),
        Err(_) => hashed(text),
    })
}

fn of_number(number: &Decimal) -> u64 {
    match number {
        Decimal::Short(float) => float.to_bits(),
        Decimal::Long(spelling) => hashed(spelling),
    }
}

/// These are the bits of no number.
fn of_moment(order: u64) -> u64 {
    !order
}

fn hashed(text: &str) -> u64 {
    blake3::hash(text.as_bytes()).as_bytes().first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// The finaliser of SplitMix64, in which each bit changes about half of all.
fn mixed(word: u64) -> u64 {
    let word = word.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let word = (word ^ word >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let word = (word ^ word >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^ word >> 31
}
