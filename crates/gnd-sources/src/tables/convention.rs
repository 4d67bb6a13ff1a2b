//! A column is read one way, which all its cells settle together.
//!
//! Each batch is first read by what its own cells show. If the whole column then shows otherwise, the table is read
//! again. So a file pays only if some cell has two readings.

use gnd_core::cell::{DayOrder, Mark};
use gnd_facts::{ColumnSpelling, Found};

/// How the cells of a column are read where their own spelling leaves that open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Convention {
    pub(super) mark: Option<Mark>,
    pub(super) day_order: Option<DayOrder>,
    /// Whether `NA` and its kin are missing.
    pub(super) has_placeholders: bool,
}

/// What some cells of a column show.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    /// For each [`Mark`], whether some cell can be read only with that one.
    pub(super) marks: [bool; 2],
    /// Whether some number has two readings, of which neither is the usual one in its file.
    pub(super) has_open_numbers: bool,
    /// The same as `marks`, for each [`DayOrder`].
    pub(super) day_orders: [bool; 2],
    /// How many cells are numbers, dates or truth values, and how many are other texts.
    pub(super) values: usize,
    pub(super) words: usize,
    pub(super) has_dates: bool,
    pub(super) has_zones: bool,
}

/// Which parts of a [`Convention`] some cells were read by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Reliance {
    pub(super) mark: bool,
    pub(super) day_order: bool,
    pub(super) placeholders: bool,
}

/// What is known of a column before its table is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Prior {
    /// Whether a plain number such as `1.234` must wait for the convention. Otherwise it is read at once, which is faster.
    pub(super) is_careful: bool,
    /// Whether another column has decimal commas, so that the point of `1.234` may as well mark thousands.
    pub(super) is_beside_commas: bool,
    /// From an earlier reading of the whole column.
    pub(super) settled: Option<Convention>,
    /// From a column that it is compared with, in case its own cells show none.
    pub(super) day_order: Option<DayOrder>,
}

impl Prior {
    pub(super) fn beside_commas(self) -> Self {
        Self { is_careful: true, is_beside_commas: true, ..self }
    }
}

/// The only one of `both` that is shown.
fn only<T: Copy>(both: [T; 2], is_shown: [bool; 2]) -> Option<T> {
    (is_shown[0] != is_shown[1]).then(|| both[usize::from(is_shown[1])])
}

impl Evidence {
    pub(super) fn convention(&self, prior: Prior) -> Convention {
        let is_plain = self.marks == [false; 2] && !self.has_open_numbers;
        let borrowed = prior.day_order.filter(|_| self.day_orders == [false; 2]);
        prior.settled.unwrap_or(Convention {
            mark: only(Mark::BOTH, self.marks).or(is_plain.then_some(Mark::Point)),
            day_order: only(DayOrder::BOTH, self.day_orders).or(borrowed),
            has_placeholders: self.words == 0 || self.values > self.words,
        })
    }

    fn add(&mut self, more: &Self) {
        for at in 0..2 {
            self.marks[at] |= more.marks[at];
            self.day_orders[at] |= more.day_orders[at];
        }
        self.has_open_numbers |= more.has_open_numbers;
        self.values += more.values;
        self.words += more.words;
        self.has_dates |= more.has_dates;
        self.has_zones |= more.has_zones;
    }
}

/// How one batch of a column was read.
#[derive(Clone, Debug, Default)]
pub(super) struct Account {
    pub(super) evidence: Evidence,
    pub(super) convention: Convention,
    pub(super) reliance: Reliance,
    /// Whether plain numbers were read at once, and so showed nothing.
    pub(super) was_hasty: bool,
    /// The first number and the first date that were left with two readings, each after its row.
    pub(super) open: [Option<(usize, String)>; 2],
}

/// How all the batches of a column were read.
#[derive(Clone, Debug, Default)]
pub(super) struct Accounts {
    evidence: Evidence,
    /// Each different one.
    used: Vec<(Convention, Reliance)>,
    was_hasty: bool,
    pub(super) open: [Option<OpenCell>; 2],
}

/// A cell with two readings.
#[derive(Clone, Debug)]
pub(super) struct OpenCell {
    pub(super) file: usize,
    pub(super) line: u32,
    pub(super) text: String,
}

impl Accounts {
    pub(super) fn add(&mut self, account: Account, file: usize, line_of: impl Fn(usize) -> u32) {
        self.evidence.add(&account.evidence);
        self.was_hasty |= account.was_hasty;
        if !self.used.contains(&(account.convention, account.reliance)) {
            self.used.push((account.convention, account.reliance));
        }
        for (first, open) in self.open.iter_mut().zip(account.open).filter(|(first, _)| first.is_none()) {
            *first = open.map(|(row, text)| OpenCell { file, line: line_of(row), text });
        }
    }

    /// Whether any cell was read by what other cells show.
    pub(super) fn has_relied(&self) -> bool {
        self.used.iter().any(|(_, reliance)| *reliance != Reliance::default())
    }

    pub(super) fn has_decimal_commas(&self) -> bool {
        self.evidence.marks[Mark::Comma as usize]
    }

    /// What a further reading should know, and whether one is needed. `has_commas` is about the whole table.
    pub(super) fn revised(&self, prior: Prior, has_commas: bool) -> (Prior, bool) {
        if self.was_hasty && has_commas {
            return (Prior { settled: None, ..prior.beside_commas() }, true);
        }
        let whole = self.evidence.convention(prior);
        if self.was_hasty && whole.mark != Some(Mark::Point) {
            return (Prior { is_careful: true, ..prior }, true);
        }
        let is_misread = |(used, reliance): &(Convention, Reliance)| {
            reliance.mark && used.mark != whole.mark
                || reliance.day_order && used.day_order != whole.day_order
                || reliance.placeholders && used.has_placeholders != whole.has_placeholders
        };
        (Prior { settled: Some(whole), ..prior }, self.used.iter().any(is_misread))
    }

    /// `refusal` words the first number, or else date, that was left with two readings.
    pub(super) fn spelling(
        &self,
        prior: Prior,
        refusal: impl Fn(&OpenCell, bool) -> Found,
    ) -> ColumnSpelling {
        ColumnSpelling {
            day_order: self.evidence.convention(prior).day_order,
            has_dates: self.evidence.has_dates,
            has_zones: self.evidence.has_zones,
            open_number: self.open[0].as_ref().map(|cell| refusal(cell, true)),
            open_date: self.open[1].as_ref().map(|cell| refusal(cell, false)),
        }
    }
}
