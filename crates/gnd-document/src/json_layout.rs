//! A program writes every item of a long JSON list alike: only the values differ. What lies between those need be
//! parsed once, and it shows where an item starts, so that threads can each read a part of the list.

use std::ops::Range;

use jiter::{Jiter, Peek};
use memchr::memmem;

use crate::Literal;
use crate::json::scalar;

/// The spelling of a map of scalars that follows another item. A number stands for each key.
pub struct MapSpelling<'a> {
    text: &'a [u8],
    /// What comes before each value.
    leads: Vec<(&'a [u8], usize)>,
    tail: &'a [u8],
    /// Where the item that gave this layout lies, from brace to brace.
    pub sample: Range<usize>,
}

impl<'a> MapSpelling<'a> {
    /// That of the item after the one which ends at `after`. `None` if it is no map of scalars with known keys.
    pub fn of_next(
        text: &'a str,
        after: usize,
        mut known: impl FnMut(&str) -> Option<usize>,
    ) -> Option<Self> {
        let rest = text.as_bytes().get(after..)?;
        let (mut parser, mut leads, mut read) = (Jiter::new(rest), Vec::new(), 0);
        parser.array_step().ok()?.filter(|&peek| peek == Peek::Object)?;
        let brace = parser.current_index();
        let mut key = parser.known_object().ok()?.map(&mut known);
        while let Some(own) = key {
            let peek = parser.peek().ok()?;
            leads.push((&rest[read..parser.current_index()], own?));
            scalar(&mut parser, peek).ok()??;
            read = parser.current_index();
            key = parser.next_key().ok()?.map(&mut known);
        }
        let end = parser.current_index();
        let sample = after + brace..after + end;
        (!leads.is_empty()).then(|| Self { text: text.as_bytes(), leads, tail: &rest[read..end], sample })
    }

    pub fn keys(&self) -> impl Iterator<Item = usize> {
        self.leads.iter().map(|lead| lead.1)
    }

    /// The first place in `range` that such an item seems to follow. Only reading up to it shows that it does.
    pub fn seek(&self, range: Range<usize>) -> Option<usize> {
        let lead = self.leads[0].0;
        let end = self.text.len().min(range.end + lead.len() - 1);
        Some(range.start + memmem::find(self.text.get(range.start..end)?, lead)?)
    }

    /// Hands over the values of the item that follows `after`, and returns where it ends. `None` if it is spelt in
    /// another way, or `take` refuses a value.
    #[inline]
    pub fn read(
        &self,
        after: usize,
        mut take: impl FnMut(usize, Literal<'_>) -> Option<()>,
    ) -> Option<usize> {
        let mut rest = self.text.get(after..)?;
        for &(lead, key) in &self.leads {
            rest = rest.strip_prefix(lead)?;
            let mut parser = Jiter::new(rest);
            // White space here would be another spelling, perhaps on another line.
            let peek = parser.peek().ok().filter(|_| parser.current_index() == 0)?;
            take(key, scalar(&mut parser, peek).ok()??)?;
            rest = &rest[parser.current_index()..];
        }
        Some(self.text.len() - rest.strip_prefix(self.tail)?.len())
    }
}
