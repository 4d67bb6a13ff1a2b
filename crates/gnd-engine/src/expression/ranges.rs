//! Which ranges of one group overlap. A range holds its start and not its end, and a missing end is open.

use std::cmp::Ordering;

use gnd_core::cell::{DateFormat, Exact, Instant, infinity};
use gnd_core::{Pool, Value};

use super::compare::both;
use super::datum::{Datum, Reading};
use super::{Fault, Outcome};

/// An end of a range. All that are compared are of one kind.
#[derive(Clone)]
enum End {
    Lowest,
    Number(Exact),
    /// Nanoseconds from some fixed time.
    Date(i128),
    Time(i128),
    Highest,
}

impl End {
    fn read(cell: Value, open: Self, reading: Reading<'_>) -> Result<Self, Fault> {
        let datum = Datum::of_cell(cell);
        Ok(match reading.spelt(&datum).and_then(infinity) {
            _ if datum.is_null() => open,
            Some(sign) if sign < 0.0 => Self::Lowest,
            Some(_) => Self::Highest,
            None if reading.is_date(&datum) => {
                let origin = Instant::since_epoch(0, false).ok_or(Fault::NoDate)?;
                Self::Date(reading.instant(&datum)?.nanoseconds_since(origin))
            }
            None if let Some(length) = reading.duration(&datum) => Self::Time(length.nanoseconds),
            None => Self::Number(reading.number(&datum)?),
        })
    }

    /// Its kind, as the fault of a cell that is of another.
    fn kind(&self) -> Option<Fault> {
        match self {
            Self::Lowest | Self::Highest => None,
            Self::Number(_) => Some(Fault::NoNumber),
            Self::Date(_) => Some(Fault::NoDate),
            Self::Time(_) => Some(Fault::NoTime),
        }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let rank =
            |end: &Self| i8::from(matches!(end, Self::Highest)) - i8::from(matches!(end, Self::Lowest));
        match (self, other) {
            (Self::Number(one), Self::Number(other)) => one.compare(other),
            (Self::Date(one), Self::Date(other)) | (Self::Time(one), Self::Time(other)) => one.cmp(other),
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

/// For each pair of cells: true if its range stands alone, false if it overlaps another, and unknown if it ends before it starts.
pub(crate) fn overlaps(cells: &[[Value; 2]], date_format: Option<&DateFormat>, pool: &Pool) -> Vec<Outcome> {
    let reading = Reading { pool, date_format, enums: &[], is_in_doubles: true };
    let read = |&[from, to]: &[Value; 2]| {
        [End::read(from, End::Lowest, reading), End::read(to, End::Highest, reading)]
    };
    let ends: Vec<_> = cells.iter().map(read).collect();
    let kind = ends.iter().flatten().flatten().filter_map(End::kind).max().unwrap_or(Fault::NoNumber);
    let fitting = |end: Result<End, Fault>| match end {
        Ok(end) if end.kind().is_none_or(|own| own == kind) => Ok(end),
        Err(fault) if Fault::REFUSED.contains(&fault) => Err(fault),
        _ => Err(kind),
    };
    let mut outcomes = vec![Outcome::True; cells.len()];
    let mut ranges = Vec::new();
    for (row, [from, to]) in ends.into_iter().enumerate() {
        match both(fitting(from), fitting(to)) {
            Err(fault) => outcomes[row] = Outcome::Faulty(fault),
            Ok((from, to)) => match from.compare(&to) {
                Ordering::Less => ranges.push((row, from, to)),
                Ordering::Equal => {}
                Ordering::Greater => outcomes[row] = Outcome::Unknown,
            },
        }
    }
    ranges.sort_unstable_by(|one, other| one.1.compare(&other.1));
    let mut reach = &End::Lowest;
    for (at, (row, from, to)) in ranges.iter().enumerate() {
        let meets_the_next = ranges.get(at + 1).is_some_and(|next| next.1.compare(to).is_lt());
        if meets_the_next || from.compare(reach).is_lt() {
            outcomes[*row] = Outcome::False;
        }
        reach = std::cmp::max_by(reach, to, |one, other| one.compare(other));
    }
    outcomes
}
