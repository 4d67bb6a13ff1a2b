//! A text file as blocks of whole records: inflated, decoded, within the limit, and parsed in parallel.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use gnd_core::ErrorCode;
use gnd_facts::SourceError;

use super::compression::Compression;
use super::request::TableRequest;
use crate::store::Content;
use gnd_core::in_order;
use gnd_core::{HasTexts, SharedPool};

/// A block and its cells should fit a core's own cache, but each column of a block has a cost of its own.
const BLOCK_BYTES: usize = 1 << 18;
const BLOCK_BYTES_A_COLUMN: usize = 1 << 12;
/// How much of its start a reader may look at to learn a file's layout.
const START_BYTES: usize = 4 << 20;
const MAX_RECORD_BYTES: usize = 64 << 20;

pub(super) struct Blocks<'a> {
    reader: Box<dyn Read + Send + 'a>,
    /// Of the file as it is stored.
    pub(super) size: u64,
    block_bytes: usize,
    compression: Option<Compression>,
    limit: u64,
    taken: u64,
    /// Read, and not yet handed out.
    pending: Vec<u8>,
    is_exhausted: bool,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(
        content: &'a Content,
        compression: Option<Compression>,
        request: &TableRequest<'_>,
    ) -> Result<Self, SourceError> {
        let (limit, mut reader) = (request.limits.expansion(content.size()), content.reader()?);
        if let Some(compression) = compression {
            refuse_a_bomb(content, compression, limit)?;
            reader = compression.decoder(reader)?;
        }
        let encoding = request.spec.dialect.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        let reader = Box::new(
            decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(reader),
        );
        let block_bytes = (request.slots.len() * BLOCK_BYTES_A_COLUMN).clamp(BLOCK_BYTES, START_BYTES);
        let size = content.size();
        let pending = Vec::new();
        Ok(Self { reader, block_bytes, size, compression, limit, taken: 0, pending, is_exhausted: false })
    }

    fn fill(&mut self, wanted: usize) -> Result<(), SourceError> {
        let lacking = wanted.saturating_sub(self.pending.len());
        if lacking == 0 || self.is_exhausted {
            return Ok(());
        }
        self.pending.reserve(lacking.min(START_BYTES));
        let read = self.reader.by_ref().take(lacking as u64).read_to_end(&mut self.pending);
        let read = read.map_err(|error| {
            self.compression.map_or_else(|| SourceError::unreadable(&error), |it| it.damaged(&error))
        })?;
        (self.taken, self.is_exhausted) = (self.taken + read as u64, read < lacking);
        if self.taken > self.limit { Err(SourceError::too_large("expands past", self.limit)) } else { Ok(()) }
    }

    /// The start of the file, and whether that is all of it.
    pub(super) fn start(&mut self) -> Result<(&str, bool), SourceError> {
        self.fill(START_BYTES)?;
        let whole_characters = match str::from_utf8(&self.pending) {
            Err(error) if error.error_len().is_none() && !self.is_exhausted => error.valid_up_to(),
            _ => self.pending.len(),
        };
        Ok((as_text(&self.pending[..whole_characters])?, self.is_exhausted))
    }

    pub(super) fn skip(&mut self, bytes: usize) {
        self.pending.drain(..bytes);
    }

    /// Leaves out all but the next so many bytes.
    pub(super) fn end_after(&mut self, bytes: u64) {
        self.pending.truncate(usize::try_from(bytes).unwrap_or(usize::MAX));
        let reader = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(reader.take(bytes - self.pending.len() as u64));
    }

    pub(super) fn rest(mut self) -> Result<Vec<u8>, SourceError> {
        self.fill(usize::MAX).map(|()| self.pending)
    }

    /// A block ends where `last_end` says that the last whole record does. If there is none within the limit, the
    /// block is cut short, and its parser says what is wrong.
    fn next(&mut self, last_end: &impl Fn(&[u8]) -> Option<usize>) -> Result<Option<TextBlock>, SourceError> {
        let mut wanted = self.block_bytes;
        loop {
            self.fill(wanted)?;
            let seen = &self.pending[..wanted.min(self.pending.len())];
            let is_last = self.is_exhausted && seen.len() == self.pending.len();
            let end = if is_last { Some(seen.len()) } else { last_end(seen) };
            if end.is_some() || wanted >= MAX_RECORD_BYTES {
                let mut bytes = Vec::with_capacity(wanted);
                if self.pending.len() > wanted {
                    bytes.extend(self.pending.drain(..end.unwrap_or(wanted)));
                } else {
                    bytes.extend(self.pending.drain(end.unwrap_or(wanted)..));
                    std::mem::swap(&mut bytes, &mut self.pending);
                }
                return Ok((!bytes.is_empty()).then_some(TextBlock { bytes, is_cut_short: end.is_none() }));
            }
            wanted *= 2;
        }
    }

    /// Hands the blocks to `take` on this thread, each with how many lines lie before it. That returns how many it has.
    pub(super) fn one_by_one(
        mut self,
        mut lines: u32,
        last_end: impl Fn(&[u8]) -> Option<usize>,
        mut take: impl FnMut(&str, u32) -> Result<u32, SourceError>,
    ) -> Result<(), SourceError> {
        while let Some(block) = self.next(&last_end)? {
            let text = block.text().map_err(|error| error.after(lines))?;
            let ends = take(text, lines).map_err(|error| error.after(lines))?;
            lines = lines.saturating_add(ends);
        }
        Ok(())
    }

    /// Parses blocks in parallel, while the results of those before are kept, in order.
    pub(super) fn parse<T: HasTexts + Send>(
        mut self,
        pool: &SharedPool,
        last_end: impl Fn(&[u8]) -> Option<usize> + Sync,
        parse: impl Fn(&str) -> Result<T, SourceError> + Sync,
        mut keep: impl FnMut(Result<T, SourceError>) -> Result<(), SourceError> + Send,
    ) -> Result<(), SourceError> {
        let parse = |block: TextBlock| parse(block.text()?);
        // Nothing is read past a block that could not be.
        let mut has_failed = false;
        let blocks = std::iter::from_fn(|| {
            let block = (!has_failed).then(|| self.next(&last_end).transpose())??;
            has_failed = block.is_err();
            Some(block)
        });
        in_order(blocks, pool, |block, give| _ = give(block.map(parse)), |parsed| keep(parsed?))
    }
}

struct TextBlock {
    bytes: Vec<u8>,
    is_cut_short: bool,
}

impl TextBlock {
    fn text(&self) -> Result<&str, SourceError> {
        if self.is_cut_short {
            let message = format!("a row is longer than {} MB", MAX_RECORD_BYTES >> 20);
            let help = "look for an unclosed quote here";
            return Err(SourceError::new(ErrorCode::InputTooLarge, message, help).at(1));
        }
        as_text(&self.bytes)
    }
}

pub(super) fn line_ends(bytes: &[u8]) -> u32 {
    crate::line_end_offsets(bytes).count() as u32
}

pub(super) fn as_text(bytes: &[u8]) -> Result<&str, SourceError> {
    let refuse = |at: usize, message: String, help| {
        Err(SourceError::new(ErrorCode::FactsEncoding, message, help).at(line_ends(&bytes[..at]) + 1))
    };
    if let Some(at) = memchr::memchr(0, bytes) {
        let help =
            "if it is UTF-16 without a byte order mark, set `encoding: utf-16le`; otherwise save it as UTF-8";
        return refuse(at, "the file holds NUL bytes".into(), help);
    }
    str::from_utf8(bytes).or_else(|error| {
        let message =
            format!("the file is not UTF-8: the byte 0x{:02X} is not valid here", bytes[error.valid_up_to()]);
        let help = "set `encoding`, such as `windows-1252` for a file from Excel, or save it as UTF-8";
        refuse(error.valid_up_to(), message, help)
    })
}

/// If its start inflates so well that the whole may pass the limit, measures it before any row takes memory.
/// One that keeps up a ratio which no real table has, and is on course to pass the limit, is not measured to its end.
fn refuse_a_bomb(content: &Content, compression: Compression, limit: u64) -> Result<(), SourceError> {
    const SAMPLED_BYTES: u64 = 1 << 18;
    const UNREAL_RATIO: u64 = 400;
    let inflated = |compressed: u64| {
        let mut stream = compression.decoder(content.reader()?.take(compressed))?;
        let mut buffer = vec![0; 1 << 18];
        let mut size = 0;
        while size <= limit
            && let Ok(read @ 1..) = stream.read(&mut buffer)
        {
            size += read as u64;
        }
        Ok::<_, SourceError>(size)
    };
    let ratio = inflated(SAMPLED_BYTES)? / content.size().clamp(1, SAMPLED_BYTES);
    let projected = ratio.saturating_mul(content.size());
    let is_past =
        projected > limit && ratio > UNREAL_RATIO || projected > limit / 2 && inflated(u64::MAX)? > limit;
    if is_past { Err(SourceError::too_large("expands past", limit)) } else { Ok(()) }
}
