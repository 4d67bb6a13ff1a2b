//! The last row of a CSV file or a sheet, which may be about the table and no fact of it.

use gnd_core::cell::{Amount, Decimal, Mark};

use crate::Flaw;

const LABELS: [&str; 18] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "totaal",
    "totale",
    "totalt",
    "totaux",
    "somme",
    "suma",
    "razem",
    "итого",
    "合计",
    "合計",
    "总计",
];
/// With fewer numbers above it, a sum may be chance: the ids 1, 2 and 3 make one.
const TELLING_TERMS: usize = 3;

/// Whether the first words of a row are such as `Total`, `Grand total:` or `Total sales`.
pub(super) fn is_labelled(cells: &[String]) -> bool {
    let label = cells.iter().find(|cell| cell.contains(char::is_alphabetic)).map(|cell| cell.to_lowercase());
    label.is_some_and(|label| {
        label.split(|c: char| !c.is_alphabetic()).take(2).any(|word| LABELS.contains(&word))
    })
}

/// Whether it is how a database's own client ends a table, as in `(3 rows)`.
pub(super) fn is_a_count(line: &str) -> bool {
    let words = line.trim().trim_start_matches('(').trim_end_matches([')', '.']).split_once(' ');
    words.is_some_and(|(count, rest)| {
        count.parse::<u64>().is_ok()
            && ["row", "rows", "row affected", "rows affected", "row(s) affected", "rows selected"]
                .contains(&rest)
    })
}

pub(super) fn count_refused() -> Flaw {
    Flaw::new("facts:footer", "this last line counts the rows, and may be none of them", ADVICE)
}

const ADVICE: &str = "set `footer_rows: 1` to leave it out, or `footer_rows: 0` to judge it";

/// Compares the numbers of a labelled last row with those above it.
pub(super) struct Totals {
    /// For each column in which the last row has a number, one tally for each [`Mark`] that can read it.
    columns: Vec<Vec<Tally>>,
}

struct Tally {
    mark: Mark,
    stated: f64,
    /// Half of its last digit, if that is a decimal.
    rounding: f64,
    sum: f64,
    /// The sum of the sizes, which bounds the error of `sum`.
    size: f64,
    numbers: usize,
    /// How many are not zero.
    terms: usize,
}

/// What the last number of a column is to the others. Each is a better sign of a total than those before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Unrelated,
    /// The sum, if the cells were rounded when they were written.
    NearSum,
    /// The mean or the count.
    OtherFigure,
    Sum,
}

fn number(text: &str, mark: Mark) -> Option<Decimal> {
    Decimal::plain_with(text, mark.byte()).or_else(|| Amount::of(text)?.read(mark))
}

impl Tally {
    fn new(text: &str, mark: Mark) -> Option<Self> {
        let stated = number(text, mark)?.to_float();
        let fraction = text.rsplit_once(char::from(mark.byte())).map_or("", |(_, fraction)| fraction);
        let decimals = fraction.bytes().take_while(u8::is_ascii_digit).count();
        let rounding = if decimals == 0 { 0.0 } else { 0.5 / 10f64.powi(decimals as i32) };
        Some(Self { mark, stated, rounding, sum: 0.0, size: 0.0, numbers: 0, terms: 0 })
    }

    fn fit(&self) -> Fit {
        let noise = self.size * 1e-12;
        let gap = (self.stated - self.sum).abs();
        let count = self.numbers as f64;
        if gap <= noise + self.rounding {
            Fit::Sum
        } else if (self.stated - self.sum / count).abs() <= noise + self.rounding || self.stated == count {
            Fit::OtherFigure
        } else if gap <= self.rounding * count {
            Fit::NearSum
        } else {
            Fit::Unrelated
        }
    }
}

impl Totals {
    pub(super) fn new(last: &[String]) -> Self {
        let tallies =
            |text: &String| Mark::BOTH.into_iter().filter_map(|mark| Tally::new(text, mark)).collect();
        Self { columns: last.iter().map(tallies).collect() }
    }

    /// Takes a cell of a row above the last.
    pub(super) fn add(&mut self, column: usize, text: &str) {
        for tally in self.columns.get_mut(column).into_iter().flatten() {
            let Some(term) = number(text, tally.mark).map(|term| term.to_float()) else { continue };
            tally.sum += term;
            tally.size += term.abs();
            tally.numbers += 1;
            tally.terms += usize::from(term != 0.0);
        }
    }

    /// Whether the last row sums up the others. It is an error if it seems to, but not in every column.
    pub(super) fn are_sums(&self) -> Result<bool, Flaw> {
        let best = |tallies: &Vec<Tally>| tallies.iter().map(|tally| (tally.fit(), tally.terms)).max();
        let fits: Vec<(Fit, usize)> = self.columns.iter().filter_map(best).collect();
        if fits.iter().all(|&(fit, _)| fit >= Fit::OtherFigure)
            && fits.iter().any(|&(fit, _)| fit == Fit::Sum)
        {
            return Ok(true);
        }
        match fits
            .iter()
            .any(|&(fit, terms)| matches!(fit, Fit::Sum | Fit::NearSum) && terms >= TELLING_TERMS)
        {
            true => Err(Flaw::new(
                "facts:footer",
                "this last row looks like one of totals, but not all its numbers are the sums of their columns",
                ADVICE,
            )),
            false => Ok(false),
        }
    }
}
