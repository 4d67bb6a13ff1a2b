//! The usual types of Arrow, a column at a time. Asking each cell for its type would take most of a frame's check.

use std::sync::LazyLock;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor};
use arrow_schema::{DataType, Field};
use gnd_core::Value;

use super::ArrowCell;
use crate::tables::piece::Piece;

/// From 1970 to 2059.
pub(in crate::tables) static USUAL_DAYS: LazyLock<Vec<Value>> =
    LazyLock::new(|| (0..1 << 15).map_while(Value::of_day).collect());

/// `None` if the type, or any cell, is left to [`ArrowCell`].
pub(super) fn values(array: &dyn Array, field: &Field, piece: &mut Piece) -> Option<Vec<Value>> {
    macro_rules! scaled {
        ($kind:ty, $scale:expr) => {
            each(array.as_primitive::<$kind>(), |it| Some(piece.integer(it.into(), $scale)))
        };
    }
    match array.data_type() {
        DataType::Int32 => scaled!(Int32Type, 0),
        DataType::Int64 => scaled!(Int64Type, 0),
        &DataType::Decimal128(_, scale) => scaled!(Decimal128Type, scale.into()),
        DataType::Float64 => each(array.as_primitive::<Float64Type>(), |it| Some(piece.float(it))),
        DataType::Date32 => {
            let days = &USUAL_DAYS[..];
            let usual = |day: i32| days.get(usize::try_from(day).ok()?).copied();
            each(array.as_primitive::<Date32Type>(), |day| usual(day).or_else(|| Value::of_day(day.into())))
        }
        DataType::Utf8 => each(array.as_string::<i32>(), |text| Some(piece.string(text))),
        DataType::LargeUtf8 => each(array.as_string::<i64>(), |text| Some(piece.string(text))),
        DataType::Utf8View => each(array.as_string_view(), |text| Some(piece.string(text))),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let entries = dictionary.values();
            // An entry that no row has must not count among the column's cells.
            let mut known =
                vec![None; Some(entries.len()).filter(|count| (1..=array.len()).contains(count))?];
            let value = |(row, key): (usize, usize)| {
                if array.is_null(row) {
                    return Some(Value::NULL);
                } else if known[key].is_none() {
                    known[key] = Some(ArrowCell::of(entries, field, key).ok()?.into_value(piece));
                }
                known[key]
            };
            dictionary.normalized_keys().into_iter().enumerate().map(value).collect()
        }
        _ => None,
    }
}

#[inline(always)]
fn each<A: ArrayAccessor>(array: A, mut value: impl FnMut(A::Item) -> Option<Value>) -> Option<Vec<Value>> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    let mut values = vec![Value::NULL; array.len()];
    for (row, cell) in values.iter_mut().enumerate() {
        if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
            *cell = value(array.value(row))?;
        }
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::*;
    use verdict::Verdict;

    use super::*;

    #[verdict::test]
    fn a_whole_column_is_read_as_its_cells_are(v: &Verdict) {
        let mut random = fastrand::Rng::with_seed(24);
        let mut number = || (random.u8(..5) > 0).then(|| random.i64(..) >> random.u32(..64));
        let numbers = Vec::from_iter((0..300).map(|_| number()));
        let small = || numbers.iter().map(|it| it.map(|it| (it % 40_000) as i32));
        let words = ["a", "12", "1.50", "2026-01-31", "", "NA", "a text that no view holds inline"];
        let texts = || small().map(|it| it.map(|it| words[it.unsigned_abs() as usize % words.len()]));
        let decimals = Decimal128Array::from_iter(numbers.iter().map(|it| it.map(i128::from)));
        let arrays: [ArrayRef; 9] = [
            Arc::new(Int32Array::from_iter(small())),
            Arc::new(Int64Array::from_iter(numbers.clone())),
            Arc::new(decimals.with_precision_and_scale(30, 2).unwrap()),
            Arc::new(Float64Array::from_iter(
                numbers.iter().map(|it| it.map(|it| it as f64 / (it % 7) as f64)),
            )),
            Arc::new(Date32Array::from_iter(small())),
            Arc::new(StringArray::from_iter(texts())),
            Arc::new(LargeStringArray::from_iter(texts())),
            Arc::new(StringViewArray::from_iter(texts())),
            Arc::new(DictionaryArray::<Int8Type>::from_iter(texts())),
        ];
        v.p_all("both ways give the same cells", arrays.map(|array| array.slice(3, 290)), |array| {
            let field = Field::new("c", array.data_type().clone(), true);
            let mut piece = Piece::default();
            let whole = values(array, &field, &mut piece).unwrap();
            (0..array.len()).all(|row| {
                let single = ArrowCell::of(array, &field, row).unwrap().into_value(&mut piece);
                piece.pool.scalar(single) == piece.pool.scalar(whole[row])
            })
        });
    }
}
