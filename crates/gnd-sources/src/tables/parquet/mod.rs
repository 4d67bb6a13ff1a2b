//! Parquet, a batch of rows at a time, with the row groups decoded in parallel.

mod nested;
mod parts;
mod runs;
mod texts;

use gnd_core::cell::{Decimal, Duration, Instant};
use gnd_core::{ErrorCode, Value};
use gnd_facts::SourceError;
use num_bigint::{BigInt, Sign};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use self::parts::Parts;
use self::texts::PageTexts;
use super::Header;
use super::arrow::{ArrowColumn, USUAL_DAYS, interval, uuid};
use super::filters::{RowBatch, filtered};
use super::guard::unless_it_panics;
use super::parquet::nested::{NestedColumns, NestedDecoder};
use super::piece::{CellSource, Piece};
use super::request::TableRequest;
use super::sink::Sink;
use super::views::{Refined, refine_slot};
use crate::store::Content;
use gnd_core::in_order;

const BATCH_ROWS: usize = 1 << 13;
const MAX_SCALE: u32 = 1000;

fn damaged(error: impl std::fmt::Display) -> SourceError {
    let message = format!("the Parquet file is truncated or damaged: {error}");
    SourceError::new(ErrorCode::FactsDamaged, message, "copy or export it again")
}

fn too_few_rows() -> parquet::errors::ParquetError {
    parquet::errors::ParquetError::EOF("a column has fewer rows than the file says".into())
}

fn guarded<T>(decode: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T, SourceError> {
    unless_it_panics(decode)?.map_err(damaged)
}

pub(super) fn read(
    content: &Content,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let parts = Parts::new(content);
    let file = guarded(|| SerializedFileReader::new(parts.clone()))?;
    let schema = file.metadata().file_metadata().schema_descr();
    let names: Vec<String> =
        schema.root_schema().get_fields().iter().map(|field| field.name().into()).collect();
    let nested = NestedColumns::new(parts, file.metadata(), request)?;
    let header = Header { names: Header::dense(names.clone()).names, ..ArrowColumn::header(&nested.columns) };
    if !request.wants_rows {
        return Ok(header);
    }
    let slots = request.slots_of(&names)?;
    let mut leaves = vec![None; request.slots.len()];
    for (leaf, column) in schema.columns().iter().enumerate() {
        let root = schema.get_column_root_idx(leaf);
        let Some(slot) = slots[root].filter(|&slot| request.needs_typed_cells(slot)) else { continue };
        if column.path().parts().len() == 1 && column.max_rep_level() == 0 {
            let meaning =
                nested.duration_unit(root).map_or_else(|| Meaning::of(column), |unit| Meaning::Time { unit });
            leaves[slot] = Some((leaf, meaning, column.max_def_level() > 0));
        }
    }
    let groups = file.metadata().row_groups().iter();
    let sizes =
        groups.flat_map(|group| leaves.iter().flatten().filter_map(|(leaf, ..)| group.columns().get(*leaf)));
    // A run of equal values takes a few bytes in the file, however long it is.
    let expanded = |chunk: &ColumnChunkMetaData| {
        (chunk.uncompressed_size() as u128)
            .max(chunk.num_values() as u64 as u128 * size_of::<Value>() as u128)
    };
    let limit = request.limits.expansion(content.size());
    if sizes.map(expanded).fold(0, u128::saturating_add) > limit.into() {
        return Err(SourceError::too_large("expands past", limit));
    }
    let batches = |group: usize, give: &mut dyn FnMut(Result<RowBatch, SourceError>) -> bool| {
        let nested_decoders = nested.decoders(group)?;
        let group = guarded(|| file.get_row_group(group))?;
        let open = |&(leaf, meaning, is_nullable)| {
            guarded(|| {
                match meaning == Meaning::Plain && PageTexts::can_read(group.metadata().column(leaf)) {
                    true => Ok(Decoder::Texts(Box::new(PageTexts::new(
                        group.get_column_page_reader(leaf)?,
                        is_nullable,
                    )))),
                    false => Ok(Decoder::General(Box::new(General {
                        reader: group.get_column_reader(leaf)?,
                        meaning,
                        is_nullable,
                    }))),
                }
            })
        };
        let mut decoders: Vec<Option<Decoder>> =
            leaves.iter().map(|leaf| leaf.as_ref().map(open).transpose()).collect::<Result<_, _>>()?;
        nested_decoders
            .into_iter()
            .for_each(|(slot, decoder)| decoders[slot] = Some(Decoder::Nested(Box::new(decoder))));
        let rows = u32::try_from(group.metadata().num_rows()).map_err(damaged)? as usize;
        for start in (0..rows).step_by(BATCH_ROWS) {
            if !give(Ok(batch(&mut decoders, BATCH_ROWS.min(rows - start), request)?)) {
                break;
            }
        }
        Ok(())
    };
    let (mut done, total) = (0u32, file.metadata().file_metadata().num_rows());
    let keep = |batch: Result<RowBatch, SourceError>| {
        let (batch, before) = (batch?, done);
        done = done.saturating_add(batch.lines.len() as u32);
        sink.add(batch, before).map(|()| _ = (before == 0).then(|| sink.expect(total as usize)))
    };
    in_order(
        0..file.num_row_groups(),
        request.pool,
        |group, give| _ = batches(group, give).map_err(|error| give(Err(error))),
        keep,
    )?;
    Ok(header)
}

/// The columns are decoded in parallel too, for a file with fewer row groups than there are threads.
fn batch(
    decoders: &mut [Option<Decoder>],
    count: usize,
    request: &TableRequest<'_>,
) -> Result<RowBatch, SourceError> {
    let decode = |(slot, (decoder, piece)): (usize, (&mut Option<Decoder>, Piece))| {
        let piece = match decoder {
            Some(Decoder::Texts(texts)) => guarded(|| texts.fill(piece, count))?,
            Some(Decoder::General(general)) => guarded(|| general.fill(piece, count))?,
            Some(Decoder::Nested(nested)) => nested.fill(piece, count)?,
            None => Piece { values: vec![Value::NULL; count], ..piece },
        };
        Ok(refine_slot(piece, slot, request))
    };
    let columns: Vec<Result<Refined, SourceError>> =
        decoders.par_iter_mut().zip(request.rows(CellSource::Typed).pieces).enumerate().map(decode).collect();
    Ok(filtered(columns.into_iter().collect::<Result<_, _>>()?, (1..=count as u32).collect(), request))
}

/// What the stored integers or bytes of a column stand for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal {
        scale: i32,
    },
    /// Each is that many nanoseconds.
    Timestamp {
        unit: i128,
        is_zoned: bool,
    },
    /// A time of day, or a duration.
    Time {
        unit: i128,
    },
    /// Months, days and milliseconds.
    Interval,
    Uuid,
    Half,
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let unit = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(it)), _) => {
                Self::Timestamp { unit: unit(&it.unit), is_zoned: it.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(it)), _) => Self::Time { unit: unit(&it.unit) },
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Half,
            (_, DECIMAL) if column.type_scale().unsigned_abs() <= MAX_SCALE => {
                Self::Decimal { scale: column.type_scale() }
            }
            (_, DATE) => Self::Timestamp { unit: Instant::NANOSECONDS_A_DAY, is_zoned: false },
            (_, TIMESTAMP_MILLIS) => Self::Timestamp { unit: 1_000_000, is_zoned: true },
            (_, TIMESTAMP_MICROS) => Self::Timestamp { unit: 1000, is_zoned: true },
            (_, TIME_MILLIS) => Self::Time { unit: 1_000_000 },
            (_, TIME_MICROS) => Self::Time { unit: 1000 },
            (_, INTERVAL) => Self::Interval,
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    /// The usual meanings each get a loop of their own.
    fn integers<T: DataType<T: Copy + Into<i64>>>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        batch: (Piece, usize, bool),
    ) -> parquet::errors::Result<Piece> {
        let any = |integer: i64, piece: &mut Piece| self.integer(integer.into(), piece);
        let short = |integer: i64, scale| Decimal::short_integer(integer.into(), scale).map(Value::float);
        match self {
            Self::Plain => decode(reader, batch, |&it, piece| {
                short(it.into(), 0).unwrap_or_else(|| any(it.into(), piece))
            }),
            Self::Decimal { scale } => decode(reader, batch, |&it, piece| {
                short(it.into(), scale).unwrap_or_else(|| any(it.into(), piece))
            }),
            Self::Timestamp { unit: Instant::NANOSECONDS_A_DAY, .. } => {
                let usual_days = &USUAL_DAYS[..];
                decode(reader, batch, |&it, piece| {
                    let usual = usize::try_from(it.into()).ok().and_then(|day| usual_days.get(day).copied());
                    usual.or_else(|| Value::of_day(it.into())).unwrap_or_else(|| any(it.into(), piece))
                })
            }
            Self::Unsigned => {
                let mask = u64::MAX >> (64 - 8 * size_of::<T::T>());
                decode(reader, batch, |&it, piece| piece.integer((it.into() as u64 & mask).into(), 0))
            }
            _ => decode(reader, batch, |&it, piece| any(it.into(), piece)),
        }
    }

    #[inline(never)]
    fn integer(self, integer: i128, piece: &mut Piece) -> Value {
        match self {
            Self::Timestamp { unit, is_zoned } => {
                let instant = Instant::since_epoch(integer * unit, is_zoned);
                instant
                    .and_then(Value::of_instant)
                    .unwrap_or_else(|| spelt(instant.map(|it| it.to_string()), integer, piece))
            }
            Self::Time { unit } => piece.text(&Duration { nanoseconds: integer * unit }.to_string()),
            Self::Decimal { scale } => piece.integer(integer, scale),
            _ => piece.integer(integer, 0),
        }
    }

    fn bytes(self, bytes: &[u8], piece: &mut Piece) -> Value {
        match (self, bytes) {
            (Self::Decimal { scale }, [first, ..]) if bytes.len() <= 16 => {
                let integer = bytes
                    .iter()
                    .fold(-i128::from(first >> 7), |integer, &byte| integer << 8 | i128::from(byte));
                piece.integer(integer, scale)
            }
            (Self::Decimal { scale }, _) => {
                let integer = BigInt::from_signed_bytes_be(bytes);
                let is_negative = integer.sign() == Sign::Minus;
                piece.declared(&Decimal::scaled(is_negative, &integer.magnitude().to_string(), scale.into()))
            }
            (Self::Uuid, _) if bytes.len() == 16 => piece.pool.text(&uuid(bytes)),
            (Self::Interval, _) if let (&[months, days, milliseconds], []) = bytes.as_chunks() => {
                let [months, days, milliseconds] = [months, days, milliseconds].map(u32::from_le_bytes);
                piece.text(&interval(months.into(), days.into(), i128::from(milliseconds) * 1_000_000))
            }
            (Self::Half, &[low, high]) => piece.float(half(u16::from_le_bytes([low, high]))),
            _ => piece.binary(bytes),
        }
    }
}

fn spelt(time: Option<String>, stored: i128, piece: &mut Piece) -> Value {
    piece.text(time.as_deref().unwrap_or(if stored < 0 { "-infinity" } else { "infinity" }))
}

fn half(bits: u16) -> f64 {
    let size = match (i32::from(bits >> 10 & 31), f64::from(bits & 1023)) {
        (31, 0.0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, fraction) => fraction * 2f64.powi(-24),
        (exponent, fraction) => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

enum Decoder {
    Texts(Box<PageTexts>),
    General(Box<General>),
    Nested(Box<NestedDecoder>),
}

struct General {
    reader: ColumnReader,
    meaning: Meaning,
    is_nullable: bool,
}

impl General {
    fn fill(&mut self, piece: Piece, count: usize) -> parquet::errors::Result<Piece> {
        const JULIAN_EPOCH: i128 = 2_440_588;
        let (meaning, batch) = (self.meaning, (piece, count, self.is_nullable));
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => {
                decode(reader, batch, |&truth, _| Value::boolean(truth))
            }
            ColumnReader::Int32ColumnReader(reader) => meaning.integers(reader, batch),
            ColumnReader::Int64ColumnReader(reader) => meaning.integers(reader, batch),
            ColumnReader::Int96ColumnReader(reader) => decode(reader, batch, |it, piece| {
                let [low, high, day] = [0, 1, 2].map(|at| i128::from(it.data()[at]));
                let nanoseconds = (day - JULIAN_EPOCH) * Instant::NANOSECONDS_A_DAY + (high << 32 | low);
                Meaning::Timestamp { unit: 1, is_zoned: false }.integer(nanoseconds, piece)
            }),
            // A 32-bit 0.1 means 0.1, not the 64-bit number that it widens to.
            ColumnReader::FloatColumnReader(reader) => {
                decode(reader, batch, |it, piece| piece.float(it.to_string().parse().unwrap_or(f64::NAN)))
            }
            ColumnReader::DoubleColumnReader(reader) => decode(reader, batch, |&it, piece| piece.float(it)),
            ColumnReader::ByteArrayColumnReader(reader) => {
                decode(reader, batch, |it, piece| meaning.bytes(it.data(), piece))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                decode(reader, batch, |it, piece| meaning.bytes(it.data(), piece))
            }
        }
    }
}

fn decode<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    (mut piece, count, is_nullable): (Piece, usize, bool),
    mut value: impl FnMut(&T::T, &mut Piece) -> Value,
) -> parquet::errors::Result<Piece> {
    let (mut levels, mut stored) = (Vec::new(), Vec::with_capacity(count));
    let (rows, ..) = reader.read_records(count, is_nullable.then_some(&mut levels), None, &mut stored)?;
    if rows != count {
        return Err(too_few_rows());
    }
    if stored.len() == count {
        let values = stored.iter().map(|it| value(it, &mut piece)).collect();
        return Ok(Piece { values, ..piece });
    }
    let mut present = stored.iter();
    let cell = |row| {
        (!is_nullable || levels[row] > 0)
            .then(|| present.next())
            .flatten()
            .map_or(Value::NULL, |it| value(it, &mut piece))
    };
    let values = (0..count).map(cell).collect();
    Ok(Piece { values, ..piece })
}
