use std::ops::Range;

/// A range of bytes in a [`Source`]'s text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// A user's file, decoded.
#[derive(Debug)]
pub struct Source {
    /// The path as the user gave it.
    pub name: String,
    content: String,
    /// The bytes of the file, if they are not those of the text.
    encoded: Option<Vec<u8>>,
}

impl Source {
    pub fn new(name: String, content: String) -> Self {
        Self { name, content, encoded: None }
    }

    /// The same text, as it was decoded from `bytes`.
    pub fn decoded_from(self, bytes: Vec<u8>) -> Self {
        Self { encoded: Some(bytes), ..self }
    }

    pub fn text(&self) -> &str {
        &self.content
    }

    /// Where in the text its lines end.
    pub fn line_ends(&self) -> impl Iterator<Item = usize> {
        memchr::memchr_iter(line_end(self.text()), self.text().as_bytes())
    }

    /// The exact bytes that were read.
    pub fn bytes(&self) -> &[u8] {
        self.encoded.as_deref().unwrap_or(self.content.as_bytes())
    }
}

fn line_end(text: &str) -> u8 {
    if text.contains('\n') { b'\n' } else { b'\r' }
}

/// Finds the lines of offsets that never go back, in one pass.
#[derive(Clone, Debug)]
pub struct LineCounter<'a> {
    bytes: &'a [u8],
    line_end: u8,
    offset: usize,
    line: u32,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), line_end: line_end(text), offset: 0, line: 1 }
    }

    #[inline]
    pub fn line_at(&mut self, offset: usize) -> u32 {
        if let Some(passed) = self.bytes.get(self.offset..offset) {
            self.line = self.line.saturating_add(memchr::memchr_iter(self.line_end, passed).count() as u32);
            self.offset = offset;
        }
        self.line
    }
}
