//! What the cells of one batch of a column show of how it is spelt.

use gnd_core::Value;
use gnd_core::cell::{
    Amount, DayOrder, Decimal, Instant, Mark, NoDate, Quantity, infinity, loose_truth, may_mean_missing,
    starts_with_another_word,
};
use gnd_facts::TableDialect;

use super::convention::Evidence;
use super::piece::Piece;

/// Whether its start shows that it is no date, no truth value and no placeholder.
#[inline(always)]
pub(super) fn is_just_text(text: &[u8]) -> bool {
    const SPECIAL: [&[u8]; 9] = [b"true", b"false", b"yes", b"null", b"none", b"n/a", b"nan", b"nat", b"inf"];
    starts_with_another_word(text)
        && match text.len() {
            ..=5 => !SPECIAL.iter().any(|word| text.eq_ignore_ascii_case(word)),
            7 => !text.starts_with(b"Err:"),
            _ => true,
        }
}

/// What a text counts as, when the cells of a column decide whether `NA` is missing.
#[derive(Clone, Copy, PartialEq)]
enum TextSort {
    Value,
    Word,
    Absent,
}

fn sort_of(text: &str, dialect: &TableDialect) -> TextSort {
    if may_mean_missing(text) || dialect.lists_as_missing(text) {
        return TextSort::Absent;
    }
    let has_digits = text.bytes().any(|byte| byte.is_ascii_digit());
    let is_a_value = match text.as_bytes() {
        // Beside `NA`, this is Norway.
        b"NO" => false,
        _ if !has_digits => loose_truth(text).is_some() || infinity(text).is_some(),
        [b'0'..=b'9', _, _, _, b'-', _, _, b'-', ..] => true,
        _ => {
            !text.contains(char::is_alphabetic)
                || Instant::read(text, dialect.date_format.as_ref()) != Err(NoDate::Unlike)
                || is_a_quantity(text)
        }
    };
    if is_a_value { TextSort::Value } else { TextSort::Word }
}

/// Codes such as `12B` and `3M` are words.
fn is_a_quantity(text: &str) -> bool {
    match Quantity::of(text, None) {
        Some(Quantity::Amount(amount)) => amount.is_money() || amount.is_certain() && amount.unit.len() > 1,
        Some(Quantity::Duration(_) | Quantity::Unread) => text.contains([' ', ':']),
        quantity => quantity.is_some(),
    }
}

/// `reads_numbers` says whether the marks of numbers matter, and `is_all_text` that [`is_just_text`] holds for all.
pub(super) fn of(piece: &Piece, dialect: &TableDialect, reads_numbers: bool, is_all_text: bool) -> Evidence {
    let mut evidence = counted(piece);
    let texts = || (0..piece.pool.text_count()).map(|at| piece.pool.text_at(at));
    if reads_numbers && dialect.decimal.is_none() {
        texts().for_each(|text| note_marks(text, piece, &mut evidence));
    }
    if is_all_text {
        return evidence;
    }
    if dialect.date_format.is_none() {
        texts().filter_map(DayOrder::shown_by).for_each(|order| evidence.day_orders[order as usize] = true);
    }
    if piece.origin.has_placeholders() {
        let sorts: Vec<TextSort> = texts().map(|text| sort_of(text, dialect)).collect();
        for sort in piece.values.iter().filter_map(|value| Some(sorts[value.text_index()?])) {
            evidence.words -= usize::from(sort != TextSort::Word);
            evidence.values += usize::from(sort == TextSort::Value);
        }
    }
    evidence
}

/// Takes every text for a word. It sees every cell of every file, so it counts only what is needed.
fn counted(piece: &Piece) -> Evidence {
    let cells = &piece.values;
    let [has_dates, has_zones] = Value::any_instants(cells);
    let mut evidence = Evidence { has_dates, has_zones, marks: piece.marks, ..Evidence::default() };
    if piece.origin.has_placeholders() {
        if piece.pool.text_count() > 0 {
            evidence.words = cells.iter().filter(|cell| cell.text_index().is_some()).count();
        }
        evidence.values = cells.iter().filter(|&&cell| cell != Value::NULL).count() - evidence.words;
    }
    evidence
}

fn note_marks(text: &str, piece: &Piece, evidence: &mut Evidence) {
    let Some(amount) = Amount::of(text).filter(Amount::has_marks) else { return };
    match Mark::BOTH.map(|mark| amount.read(mark).is_some()) {
        [true, true] => evidence.has_open_numbers |= piece.is_beside_commas || Decimal::plain(text).is_none(),
        [is_point, _] => evidence.marks[usize::from(!is_point)] = true,
    }
}
