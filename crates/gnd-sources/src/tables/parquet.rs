//! Parquet, a batch of rows at a time, with the columns of a batch decoded in parallel.

use bytes::Bytes;
use foldhash::HashMap;
use gnd_core::Value;
use gnd_core::cell::{Decimal, Instant};
use gnd_core::words::quoted;
use num_bigint::{BigInt, Sign};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use super::Header;
use super::guard::unless_it_panics;
use super::piece::{Piece, Rows};
use super::sink::{Request, Sink};
use crate::Flaw;
use crate::store::Content;

const BATCH_ROWS: usize = 1 << 16;
const MAX_SCALE: u32 = 1000;

fn damaged(error: impl std::fmt::Display) -> Flaw {
    Flaw::new(
        "facts:damaged",
        format!("the Parquet file is truncated or damaged: {error}"),
        "copy or export it again",
    )
}

fn guarded<T>(decode: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T, Flaw> {
    unless_it_panics(decode)?.map_err(damaged)
}

pub(super) fn read(content: &Content, request: &Request<'_>, sink: &mut Sink<'_>) -> Result<Header, Flaw> {
    let bytes = Bytes::from(content.bytes()?.into_owned());
    let file = guarded(|| SerializedFileReader::new(bytes))?;
    let schema = file.metadata().file_metadata().schema_descr();
    let names: Vec<String> =
        schema.root_schema().get_fields().iter().map(|field| field.name().into()).collect();
    let (slots, mut leaves) = (request.slots_of(&names)?, vec![None; request.slots.len()]);
    for (leaf, column) in schema.columns().iter().enumerate() {
        let root = schema.get_column_root_idx(leaf);
        let Some(slot) = slots[root] else { continue };
        if column.path().parts().len() > 1 || column.max_rep_level() > 0 {
            let message = format!("the column {} holds lists, maps or structs", quoted(&names[root]));
            return Err(Flaw::new(
                "facts:nested-column",
                message,
                "export the part that the rule is about as a column of its own",
            ));
        }
        leaves[slot] = Some((leaf, Meaning::of(column), column.max_def_level() > 0));
    }
    let sizes = file
        .metadata()
        .row_groups()
        .iter()
        .flat_map(|group| leaves.iter().flatten().filter_map(|(leaf, ..)| group.columns().get(*leaf)));
    if sizes.map(|chunk| chunk.uncompressed_size() as u128).sum::<u128>() > request.limits.file_bytes.into() {
        return Err(Flaw::too_large("expands past", request.limits.file_bytes));
    }
    let mut done = 0u32;
    for group in 0..file.num_row_groups() {
        let group = guarded(|| file.get_row_group(group))?;
        let open = |&(leaf, meaning, is_nullable)| {
            guarded(|| Ok(Decoder { reader: group.get_column_reader(leaf)?, meaning, is_nullable }))
        };
        let mut decoders: Vec<Option<Decoder>> =
            leaves.iter().map(|leaf| leaf.as_ref().map(open).transpose()).collect::<Result<_, _>>()?;
        let mut left = u32::try_from(group.metadata().num_rows()).map_err(damaged)? as usize;
        while left > 0 {
            let count = left.min(BATCH_ROWS);
            let decode = |(decoder, piece): (&mut Option<Decoder>, Piece)| match decoder {
                Some(decoder) => guarded(|| decoder.fill(piece, count)),
                None => Ok(Piece { values: vec![Value::NULL; count], ..piece }),
            };
            let pieces: Vec<Result<Piece, Flaw>> =
                decoders.par_iter_mut().zip(request.rows().pieces).with_max_len(1).map(decode).collect();
            let lines = (1..=count as u32).map(|row| done.saturating_add(row)).collect();
            sink.add_rows(Rows { pieces: pieces.into_iter().collect::<Result<_, _>>()?, lines })?;
            (left, done) = (left - count, done.saturating_add(count as u32));
        }
    }
    Ok(Header::dense(names))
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
    Time {
        unit: i128,
    },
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
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    /// Spelling a date is slow, so `spelt` remembers those that have been.
    #[inline]
    fn integer(self, integer: i128, piece: &mut Piece, spelt: &mut HashMap<i128, Value>) -> Value {
        let text = || match self {
            Self::Timestamp { unit, is_zoned } => {
                Instant::since_epoch(integer * unit, is_zoned).map(|instant| instant.to_string())
            }
            Self::Time { unit } => {
                Instant::since_epoch(integer * unit, false).map(|instant| instant.utc.time().to_string())
            }
            _ => None,
        };
        match self {
            Self::Timestamp { .. } | Self::Time { .. } => {
                let beyond = || if integer < 0 { "-infinity" } else { "infinity" }.into();
                *spelt.entry(integer).or_insert_with(|| piece.pool.text(&text().unwrap_or_else(beyond)))
            }
            Self::Decimal { scale } => piece.decimal(&Decimal::from_integer(integer, scale)),
            _ => piece.decimal(&Decimal::from_integer(integer, 0)),
        }
    }

    #[inline]
    fn bytes(self, bytes: &[u8], piece: &mut Piece) -> Value {
        match (self, bytes) {
            (Self::Decimal { scale }, [first, ..]) if bytes.len() <= 16 => {
                let integer = bytes
                    .iter()
                    .fold(-i128::from(first >> 7), |integer, &byte| integer << 8 | i128::from(byte));
                piece.decimal(&Decimal::from_integer(integer, scale))
            }
            (Self::Decimal { scale }, _) => {
                let integer = BigInt::from_signed_bytes_be(bytes);
                piece.decimal(&Decimal::scaled(
                    integer.sign() == Sign::Minus,
                    &integer.magnitude().to_string(),
                    scale.into(),
                ))
            }
            (Self::Uuid, _) if bytes.len() == 16 => piece
                .pool
                .text(&[0..4, 4..6, 6..8, 8..10, 10..16].map(|part| gnd_core::hex(&bytes[part])).join("-")),
            (Self::Half, &[low, high]) => piece.float(half(u16::from_le_bytes([low, high]))),
            _ => piece.binary(bytes),
        }
    }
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

struct Decoder {
    reader: ColumnReader,
    meaning: Meaning,
    is_nullable: bool,
}

impl Decoder {
    fn fill(&mut self, piece: Piece, count: usize) -> parquet::errors::Result<Piece> {
        const JULIAN_EPOCH: i128 = 2_440_588;
        let (meaning, batch, spelt) =
            (self.meaning, (piece, count, self.is_nullable), &mut HashMap::default());
        let is_unsigned = meaning == Meaning::Unsigned;
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => {
                decode(reader, batch, |&truth, _| Value::boolean(truth))
            }
            ColumnReader::Int32ColumnReader(reader) => decode(reader, batch, |&it, piece| {
                meaning.integer(if is_unsigned { (it as u32).into() } else { it.into() }, piece, spelt)
            }),
            ColumnReader::Int64ColumnReader(reader) => decode(reader, batch, |&it, piece| {
                meaning.integer(if is_unsigned { (it as u64).into() } else { it.into() }, piece, spelt)
            }),
            ColumnReader::Int96ColumnReader(reader) => decode(reader, batch, |it, piece| {
                let [low, high, day] = [0, 1, 2].map(|at| i128::from(it.data()[at]));
                let nanoseconds = (day - JULIAN_EPOCH) * Instant::NANOSECONDS_A_DAY + (high << 32 | low);
                Meaning::Timestamp { unit: 1, is_zoned: false }.integer(nanoseconds, piece, spelt)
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
    let (mut levels, mut stored) = (Vec::new(), Vec::new());
    let (rows, ..) = reader.read_records(count, is_nullable.then_some(&mut levels), None, &mut stored)?;
    if rows != count {
        return Err(parquet::errors::ParquetError::EOF("a column has fewer rows than the file says".into()));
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
