//! What a cell of a sheet holds.

use calamine::{DataRef, ExcelDateTime};
use gnd_core::cell::{Duration, Instant};

/// A cell that is not empty.
#[derive(Clone)]
pub(super) enum SheetCell {
    Truth(bool),
    Number(f64),
    Text(String),
    /// A formula that was never computed.
    Uncomputed,
}

impl SheetCell {
    /// `None` for an empty one.
    pub(super) fn new(stored: &DataRef<'_>) -> Option<Self> {
        Some(match stored {
            DataRef::Empty => return None,
            DataRef::Bool(truth) => Self::Truth(*truth),
            DataRef::Int(integer) => Self::Text(integer.to_string()),
            DataRef::Float(float) => Self::Number(*float),
            DataRef::Error(error) => Self::Text(error.to_string()),
            DataRef::DateTime(serial) => spelt(serial).map_or(Self::Number(serial.as_f64()), Self::Text),
            DataRef::DurationIso(text) if let Some(duration) = Duration::read(text) => {
                Self::Text(duration.to_string())
            }
            DataRef::SharedString(text) => Self::Text(Some((*text).into()).filter(|_| !text.is_empty())?),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                Self::Text(Some(text.clone()).filter(|_| !text.is_empty())?)
            }
        })
    }

    pub(super) fn text(&self) -> String {
        match self {
            Self::Truth(truth) => truth.to_string(),
            Self::Number(float) => float.to_string(),
            Self::Text(text) => text.clone(),
            Self::Uncomputed => String::new(),
        }
    }
}

/// `None` for a number that is no date.
fn spelt(serial: &ExcelDateTime) -> Option<String> {
    const LAST_DAY: f64 = 2_958_465.0;
    const MILLISECOND: i128 = 1_000_000;
    let days = serial.as_f64();
    if serial.is_duration() || (0.0..1.0).contains(&days) {
        // Spreadsheets keep milliseconds at best, and store them inexactly.
        let nanoseconds = i128::from((days * 86_400_000.0).round() as i64) * MILLISECOND;
        return Some(Duration { nanoseconds }.to_string());
    }
    (1.0..LAST_DAY + 1.0).contains(&days).then_some(())?;
    let (year, month, day, hour, minute, second, millisecond) = serial.to_ymd_hms_milli();
    let midnight = Instant::read(&format!("{year:04}-{month:02}-{day:02}"), None).ok()?;
    let seconds = (i128::from(hour) * 60 + i128::from(minute)) * 60 + i128::from(second);
    Some(midnight.shifted(0, (seconds * 1000 + i128::from(millisecond)) * MILLISECOND)?.to_string())
}
