//! The last rows of a CSV file or a sheet, which may be about the table and no facts of it.

use gnd_core::ErrorCode;
use gnd_core::cell::{Amount, Decimal, Duration, Mark};
use gnd_facts::SourceError;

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
/// Words that go with those, as in `Grand total` and `Total général`.
const QUALIFIERS: [&str; 6] = ["grand", "sub", "overall", "general", "général", "generale"];
const OTHER_FIGURES: [&str; 9] =
    ["average", "avg", "mean", "median", "count", "min", "minimum", "max", "maximum"];
/// With fewer numbers above it, a sum may be chance: the ids 1, 2 and 3 make one.
const TELLING_TERMS: usize = 3;
/// So many notes or other figures are looked for below a row of totals.
pub(super) const MAX_NOTES: usize = 3;

/// Each is a better sign of a row of totals than those before.
#[derive(Clone, Copy)]
enum Label {
    /// `Europe total`, or a product such as `Colgate Total`.
    Trailing,
    /// `Total sales` or a name such as `Total Wine`; or `Total` after other words in the row.
    Leading,
    /// `Total` or `Grand total:`.
    Plain,
}

fn words(cell: &str) -> impl Iterator<Item = String> {
    cell.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

pub(super) fn is_a_plain_label(cell: &str) -> bool {
    let mut words = words(cell).filter(|word| !QUALIFIERS.contains(&word.as_str()));
    words.next().is_some_and(|word| LABELS.contains(&word.as_str())) && words.next().is_none()
}

fn label(cells: &[String]) -> Option<Label> {
    let first = cells.iter().find(|cell| cell.contains(char::is_alphabetic))?;
    match words(first).take(2).position(|word| LABELS.contains(&word.as_str())) {
        _ if is_a_plain_label(first) => Some(Label::Plain),
        Some(0) => Some(Label::Leading),
        _ if cells.iter().any(|cell| is_a_plain_label(cell)) => Some(Label::Leading),
        place => place.map(|_| Label::Trailing),
    }
}

pub(super) fn is_labelled(cells: &[String]) -> bool {
    label(cells).is_some()
}

/// Whether it is such as `Average,4` or `Source: the ledger,,`.
fn is_a_note(cells: &[String]) -> bool {
    let filled = || cells.iter().filter(|cell| !cell.is_empty());
    let first_word = filled().flat_map(|cell| words(cell)).next();
    filled().count() == 1 || first_word.is_some_and(|word| OTHER_FIGURES.contains(&word.as_str()))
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

pub(super) fn count_refused() -> SourceError {
    let message = "this last line counts the rows, and may be none of them";
    SourceError::new(ErrorCode::FactsFooter, message, ADVICE)
}

const ADVICE: &str = "set `footer_rows: 1` to leave it out, or `footer_rows: 0` to judge it";

/// Takes the rows of a table in their order, and compares each labelled one with those above it.
#[derive(Default)]
pub(super) struct Totals {
    all: Sums,
    /// Of the rows without a label, which are what a grand total below subtotals adds up.
    unlabelled: Sums,
    /// The latest labelled row, while only notes follow it.
    candidate: Option<LastRow>,
}

struct LastRow {
    line: u32,
    finding: Footer,
    notes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Footer {
    Totals,
    Ambiguous,
    BelowSubtotals,
}

/// For each column, one tally for each [`Mark`].
#[derive(Default)]
struct Sums(Vec<[RunningSum; 2]>);

#[derive(Clone, Copy, Default)]
struct RunningSum {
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

fn number(text: &str, mark: Mark) -> Option<f64> {
    let decimal = Decimal::plain_with(text, mark.byte()).or_else(|| Amount::of(text)?.read(mark));
    let seconds = || Some(Duration::read(text)?.nanoseconds as f64 / 1e9);
    decimal.map(|decimal| decimal.to_float()).or_else(seconds)
}

impl RunningSum {
    fn add(&mut self, term: f64) {
        self.sum += term;
        self.size += term.abs();
        self.numbers += 1;
        self.terms += usize::from(term != 0.0);
    }

    /// Also how many terms speak for a sum. Those of the next number in a count speak for none.
    fn fit(&self, text: &str, mark: Mark) -> Option<(Fit, usize)> {
        let stated = number(text, mark)?;
        let fraction = text.rsplit_once(char::from(mark.byte())).map_or("", |(_, fraction)| fraction);
        let decimals = fraction.bytes().take_while(u8::is_ascii_digit).count();
        let rounding = if decimals == 0 { 0.0 } else { 0.5 / 10f64.powi(decimals as i32) };
        let noise = self.size * 1e-12;
        let gap = (stated - self.sum).abs();
        let count = self.numbers as f64;
        let terms = if stated == count + 1.0 && self.terms < TELLING_TERMS { 0 } else { self.terms };
        Some(if gap <= noise + rounding {
            (Fit::Sum, terms)
        } else if (stated - self.sum / count).abs() <= noise + rounding || stated == count {
            (Fit::OtherFigure, 0)
        } else if gap <= rounding * count {
            (Fit::NearSum, terms)
        } else {
            (Fit::Unrelated, 0)
        })
    }
}

impl Sums {
    fn add(&mut self, column: usize, mark: Mark, term: f64) {
        self.0.resize(self.0.len().max(column + 1), Default::default());
        self.0[column][mark as usize].add(term);
    }

    /// A weaker label needs more terms, since a row that is left out by chance is never judged.
    fn finding(&self, cells: &[String], label: Label) -> Option<Footer> {
        let best = |(column, text): (usize, &String)| {
            let tallies = self.0.get(column).copied().unwrap_or_default();
            Mark::BOTH.into_iter().filter_map(|mark| tallies[mark as usize].fit(text, mark)).max()
        };
        let fits: Vec<(Fit, usize)> = cells.iter().enumerate().filter_map(best).collect();
        let are_sums = fits.iter().all(|&(fit, _)| fit >= Fit::OtherFigure)
            && fits.iter().any(|&(fit, _)| fit == Fit::Sum);
        let terms = fits.iter().map(|&(_, terms)| terms).max()?;
        match (label, are_sums, terms) {
            (Label::Plain, true, _) | (Label::Leading, true, TELLING_TERMS..) => Some(Footer::Totals),
            (Label::Plain, _, 2..) | (_, true, 2..) | (_, _, TELLING_TERMS..) => Some(Footer::Ambiguous),
            _ => None,
        }
    }
}

impl Totals {
    pub(super) fn add(&mut self, line: u32, cells: &[String]) {
        let label = label(cells);
        let finding = label.and_then(|label| {
            let is_grand = || self.unlabelled.finding(cells, label) == Some(Footer::Totals);
            self.all.finding(cells, label).or_else(|| is_grand().then_some(Footer::BelowSubtotals))
        });
        self.candidate = match (finding, self.candidate.take()) {
            (Some(finding), _) => Some(LastRow { line, finding, notes: 0 }),
            (None, Some(above)) if above.notes < MAX_NOTES && is_a_note(cells) => {
                Some(LastRow { notes: above.notes + 1, ..above })
            }
            _ => None,
        };
        for (column, text) in cells.iter().enumerate() {
            for (mark, term) in Mark::BOTH.into_iter().filter_map(|mark| Some((mark, number(text, mark)?))) {
                self.all.add(column, mark, term);
                if label.is_none() {
                    self.unlabelled.add(column, mark, term);
                }
            }
        }
    }

    /// Whether the last row sums up the others. Unless `footer_rows` is set, a table that only seems to end in totals is refused.
    pub(super) fn are_last(&self, footer_rows: Option<usize>) -> Result<bool, SourceError> {
        let Some(LastRow { line, finding, notes }) = self.candidate else { return Ok(false) };
        let (message, help) = match (finding, notes) {
            (Footer::Totals, 0) => return Ok(true),
            _ if footer_rows.is_some() => return Ok(false),
            (Footer::BelowSubtotals, _) => (
                "this row looks like a grand total, and others above it like subtotals",
                "remove them; or set `footer_rows: 0`, and leave them out with `where`".into(),
            ),
            (_, 0) => ("this last row may be one of totals, or a fact like the others", ADVICE.into()),
            _ => (
                "this row looks like one of totals, with notes below it",
                format!(
                    "set `footer_rows: {}` to leave them out, or `footer_rows: 0` to judge them",
                    notes + 1
                ),
            ),
        };
        Err(SourceError::new(ErrorCode::FactsFooter, message, help).at(line))
    }
}
