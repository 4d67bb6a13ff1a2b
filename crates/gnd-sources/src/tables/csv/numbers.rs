//! Which cells of a CSV file are numbers, where a comma or a point may mean either of two things.

use gnd_core::cell::Decimal;
use gnd_core::words::quoted;

use crate::Flaw;
use crate::tables::piece::marked_number;

/// The first cell of some kind, and its line.
type Example = Option<(String, u32)>;

/// Reads numbers, and remembers what they suggest about the decimal mark.
#[derive(Default)]
pub(super) struct Numbers {
    /// The `decimal` setting.
    mark: Option<u8>,
    has_semicolons: bool,
    /// For the point and the comma: a cell in which it must be the decimal mark, and one such as `1.234`, where it need not.
    certain: [Example; 2],
    doubtful: [Example; 2],
}

impl Numbers {
    pub(super) fn new(mark: Option<u8>, separator: u8) -> Self {
        Self { mark, has_semicolons: separator == b';', ..Self::default() }
    }

    /// The decimal mark, if a plain number with it suggests nothing.
    #[inline(always)]
    pub(super) fn plain_point(&self) -> Option<u8> {
        self.mark.or((!self.has_semicolons).then_some(b'.'))
    }

    pub(super) fn read(&mut self, text: &str, line: u32) -> Option<Decimal> {
        if !matches!(text.as_bytes().first(), Some(b'0'..=b'9' | b'-' | b'.' | b',')) {
            return None;
        }
        let plain = Decimal::plain_with(text, self.mark.unwrap_or(b'.'));
        if plain.is_some() && self.plain_point().is_some() {
            plain
        } else {
            self.with_marks(text, plain, line)
        }
    }

    fn with_marks(&mut self, text: &str, plain: Option<Decimal>, line: u32) -> Option<Decimal> {
        match self.mark {
            Some(mark) => marked_number(text, mark),
            None if let Some(number) = Decimal::plain_with(text, b',')
                .or_else(|| self.has_semicolons.then(|| grouped(text, ','))?)
                .filter(|_| plain.is_none()) =>
            {
                self.note(text, 1, line);
                self.has_semicolons.then_some(number)
            }
            // `1,234.5` stays text, but shows what the point is.
            None if plain.is_some() || self.has_semicolons && grouped(text, '.').is_some() => {
                self.note(text, 0, line);
                plain
            }
            None => None,
        }
    }

    fn note(&mut self, text: &str, mark: usize, line: u32) {
        let Some((whole, fraction)) = text.trim_start_matches('-').split_once(['.', ','][mark]) else {
            return;
        };
        let could_be_thousands =
            fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        let examples = if could_be_thousands { &mut self.doubtful } else { &mut self.certain };
        // Cells may come a column at a time.
        if examples[mark].as_ref().is_none_or(|first| line < first.1) {
            examples[mark] = Some((text.into(), line));
        }
    }

    pub(super) fn absorb(&mut self, later: Self, lines_before: u32) {
        let pairs =
            self.certain.iter_mut().zip(later.certain).chain(self.doubtful.iter_mut().zip(later.doubtful));
        for (own, later) in pairs.filter(|(own, _)| own.is_none()) {
            *own = later.map(|(text, line)| (text, line.saturating_add(lines_before)));
        }
    }

    /// An error if the file contradicts the way that a doubtful cell was read, and a warning if it leaves that open.
    pub(super) fn conclusion(&self) -> Result<Option<Flaw>, Flaw> {
        let flaw = |(text, line): &(String, u32), what: &str| {
            Flaw::new(
                "facts:ambiguous-number",
                format!("{} {what}", quoted(text)),
                "set `decimal` to \",\" or \".\"",
            )
            .at(*line)
        };
        let (comma, [certain_point, _]) =
            (self.certain[1].as_ref().or(self.doubtful[1].as_ref()), &self.certain);
        match &self.doubtful {
            _ if !self.has_semicolons => {
                Ok(comma.map(|cell| flaw(cell, "is read as text, though it may be a number")))
            }
            [Some(cell), _] if comma.is_some() => {
                Err(flaw(cell, "is ambiguous in a file that also has decimal commas"))
            }
            [_, Some(cell)] if certain_point.is_some() => {
                Err(flaw(cell, "is ambiguous in a file that also has decimal points"))
            }
            [Some(cell), _] if certain_point.is_none() => {
                Ok(Some(flaw(cell, "is read with a decimal point, though that may mark thousands")))
            }
            [_, Some(cell)] if self.certain[1].is_none() => {
                Ok(Some(flaw(cell, "is read with a decimal comma, though that may mark thousands")))
            }
            _ => Ok(None),
        }
    }
}

/// A number with a comma or a no-break space in it. A plain space is as likely to be in a telephone number.
fn grouped(text: &str, point: char) -> Option<Decimal> {
    text.contains([',', '\u{a0}', '\u{202f}']).then(|| Decimal::grouped(text, point, false))?
}
