//! JSON Lines, and a JSON array of objects. The content tells which, since either is often called `.json`.

use std::borrow::Cow;

use foldhash::HashMap;
use gnd_core::cell::{Decimal, column_key};
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Known, Pool, Value};
use gnd_facts::SourceError;
use jiter::{Jiter, JiterError, Peek};

use super::Header;
use super::blocks::{Blocks, as_text, line_ends};
use super::filters::RowBatch;
use super::piece::{CellSource, Piece, Pieces};
use super::request::TableRequest;
use super::sink::Sink;
use super::views::refine;
use gnd_core::HasTexts;

const ROWS_ARE_OBJECTS: &str =
    "write an array of objects, or one object on each line; in pandas, that is `orient=\"records\"`";
const TRUNCATED: &str = "the file may be truncated; copy or export it again";
const BATCH_ROWS: usize = 1 << 14;

pub(super) fn read(
    mut blocks: Blocks<'_>,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let first_line = blocks.start()?.0.trim_start().lines().next().unwrap_or_default().trim_end();
    let is_lines = first_line.starts_with('{') && first_line.ends_with('}');
    let is_an_array = first_line.starts_with('[');
    let mut names = Vec::new();
    if is_an_array || is_lines && blocks.start()?.0.trim().contains('\n') {
        let mut lines = 0u32;
        let mut is_open = is_an_array;
        let parse = |text: &str| {
            let whole = if is_an_array { own_array(text) } else { text.into() };
            let (mut parser, mut batches) = (RowParser::new(&whole, request), Vec::new());
            parser.objects(&mut |rows| {
                batches.push(refine(rows, request));
                Ok(())
            })?;
            let is_closed = text.trim_end().ends_with(']');
            Ok(JsonBlock { batches, names: parser.names, lines: line_ends(text.as_bytes()), is_closed })
        };
        let last_end = |bytes: &[u8]| {
            if is_an_array { last_comma(bytes) } else { memchr::memrchr(b'\n', bytes).map(|at| at + 1) }
        };
        blocks.parse(request.pool, last_end, parse, |block| {
            let block = block.map_err(|error| error.after(lines))?;
            block.batches.into_iter().try_for_each(|rows| sink.add(rows, lines))?;
            names.extend(block.names);
            lines = lines.saturating_add(block.lines);
            is_open &= !block.is_closed;
            Ok(())
        })?;
        if is_open {
            let message = "this is not valid JSON: the list is never closed";
            return Err(
                SourceError::new(ErrorCode::InputSyntax, message, TRUNCATED).at(lines.saturating_add(1))
            );
        }
    } else {
        let bytes = blocks.rest()?;
        let text = as_text(&bytes)?;
        if is_one_document(text, request).unwrap_or(false) {
            let message = "the file is one object that holds lists or objects, not rows";
            return Err(SourceError::new(ErrorCode::FactsFormat, message, ROWS_ARE_OBJECTS));
        }
        let mut parser = RowParser::new(text, request);
        parser.objects(&mut |rows| sink.add(refine(rows, request), 0))?;
        names = parser.names;
    }
    let mut seen = foldhash::HashSet::default();
    names.retain(|(name, _)| seen.insert(column_key(name)));
    let those =
        |is_nested: bool| names.iter().filter(|it| it.1 == is_nested).map(|it| it.0.clone()).collect();
    Ok(Header { names: those(false), nested: those(true), is_sparse: true, ..Header::default() })
}

/// The last comma between two rows of an array. `bytes` start at its bracket, or at such a comma.
fn last_comma(bytes: &[u8]) -> Option<usize> {
    let mut depth = i64::from(bytes.first() == Some(&b','));
    let mut last = None;
    let mut at = 1 - usize::from(depth == 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b',' if depth == 1 => last = Some(at),
            b'"' => loop {
                let Some(skipped) = bytes.get(at + 1..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
                else {
                    return last;
                };
                at += 1 + skipped;
                if bytes[at] == b'"' {
                    break;
                }
                at += 1;
            },
            _ => {}
        }
        at += 1;
    }
    last
}

/// A block of an array, as an array of its own. What is wrong with the first is wrong with the second.
fn own_array(block: &str) -> Cow<'_, str> {
    let end = if block.trim_end().ends_with('}') { "]" } else { "" };
    match block.strip_prefix(',') {
        Some(rest) if rest.trim_start().starts_with(']') => format!("[,{rest}").into(),
        Some(rest) => format!("[{rest}{end}").into(),
        None => format!("{block}{end}").into(),
    }
}

struct JsonBlock {
    batches: Vec<RowBatch>,
    names: Vec<(String, bool)>,
    lines: u32,
    /// Whether it ends an array.
    is_closed: bool,
}

impl HasTexts for JsonBlock {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
        self.batches.iter_mut().flat_map(RowBatch::texts)
    }
}

/// Whether the text is a table by columns, or one inside a wrapper. Either would pass for a single row.
fn is_one_document(text: &str, request: &TableRequest<'_>) -> Result<bool, JiterError> {
    let mut json = Jiter::new(text.as_bytes()).with_allow_inf_nan();
    let mut key = json.next_object()?;
    let is_filled = key.is_some();
    while let Some(name) = key {
        let is_a_struct = request.names_a_part_of(name);
        let (peek @ (Peek::Object | Peek::Array), false) = (json.peek()?, is_a_struct) else {
            return Ok(false);
        };
        json.known_skip(peek)?;
        key = json.next_key()?;
    }
    json.finish().map(|()| is_filled)
}

struct RowParser<'a> {
    text: &'a str,
    request: &'a TableRequest<'a>,
    json: Jiter<'a>,
    rows: Pieces,
    /// Every key so far, in order, and whether it is inside another.
    names: Vec<(String, bool)>,
    /// The slot of each, and whether a part of it is read.
    slots: HashMap<String, (Option<usize>, bool)>,
    /// An offset, and the line that it is on.
    counted: (usize, u32),
}

enum Stop {
    Syntax(JiterError),
    SourceError(SourceError),
}

impl From<JiterError> for Stop {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

type Keep<'k> = &'k mut dyn FnMut(Pieces) -> Result<(), SourceError>;

impl<'a> RowParser<'a> {
    fn new(text: &'a str, request: &'a TableRequest<'a>) -> Self {
        let json = Jiter::new(text.as_bytes()).with_allow_inf_nan();
        let rows = request.rows(CellSource::Typed);
        Self { text, request, json, rows, names: Vec::new(), slots: HashMap::default(), counted: (0, 1) }
    }

    fn line_at(&mut self, offset: usize) -> u32 {
        let offset = offset.clamp(self.counted.0, self.text.len());
        self.counted =
            (offset, self.counted.1.saturating_add(line_ends(&self.text.as_bytes()[self.counted.0..offset])));
        self.counted.1
    }

    /// Reads objects that follow each other, or that stand in one array.
    fn objects(&mut self, keep: Keep<'_>) -> Result<(), SourceError> {
        match self.all(keep) {
            Ok(()) => keep(std::mem::replace(&mut self.rows, self.request.rows(CellSource::Typed))),
            Err(Stop::SourceError(cause)) => Err(cause),
            Err(Stop::Syntax(error)) => {
                let help = match error.index >= self.text.trim_end().len()
                    || error.error_type.to_string().starts_with("EOF")
                {
                    true => TRUNCATED,
                    false => {
                        "write one object on each line, or one array of objects, without comments or trailing commas"
                    }
                };
                let message = format!("this is not valid JSON: {}", error.error_type);
                Err(SourceError::new(ErrorCode::InputSyntax, message, help).at(self.line_at(error.index)))
            }
        }
    }

    fn all(&mut self, keep: Keep<'_>) -> Result<(), Stop> {
        if self.text.trim_start().starts_with('[') {
            let mut next = self.json.next_array()?;
            while let Some(peek) = next {
                self.object(peek, keep)?;
                next = self.json.array_step()?;
            }
            return Ok(self.json.finish()?);
        }
        while !self.text[self.json.current_index()..].trim_ascii_start().is_empty() {
            let peek = self.json.peek()?;
            self.object(peek, keep)?;
        }
        Ok(())
    }

    fn object(&mut self, peek: Peek, keep: Keep<'_>) -> Result<(), Stop> {
        let line = self.line_at(self.json.current_index());
        if peek != Peek::Object {
            self.json.known_skip(peek)?;

            return Err(Stop::SourceError(
                SourceError::new(ErrorCode::FactsFormat, "this row is no JSON object", ROWS_ARE_OBJECTS)
                    .at(line),
            ));
        }
        self.entries("", line)?;
        self.rows.end_row(line);
        if self.rows.lines.len() == BATCH_ROWS {
            keep(std::mem::replace(&mut self.rows, self.request.rows(CellSource::Typed)))
                .map_err(Stop::SourceError)?;
        }
        Ok(())
    }

    /// Reads the object that is next. Its keys follow `prefix`. It recurses no deeper than a column's name has dots.
    fn entries(&mut self, prefix: &str, line: u32) -> Result<(), Stop> {
        let mut key = self.json.known_object()?;
        while let Some(own) = key {
            let name = if prefix.is_empty() { Cow::Borrowed(own) } else { format!("{prefix}{own}").into() };
            let (slot, has_parts) = self.slots.get(&*name).copied().unwrap_or_else(|| {
                self.names.push((name.to_string(), !prefix.is_empty()));
                let wanted = (self.request.slot(&name), self.request.names_a_part_of(&name));
                *self.slots.entry(name.to_string()).or_insert(wanted)
            });
            if slot.is_some_and(|slot| self.rows.is_set(slot) && self.request.is_read(slot)) {
                let message = format!("this row repeats the key {}", quoted(&name));
                let help = "remove one; letter case does not tell keys apart";
                return Err(Stop::SourceError(
                    SourceError::new(ErrorCode::FactsRepeatedColumn, message, help).at(line),
                ));
            }
            let slot = slot.filter(|&slot| !self.rows.is_set(slot));
            let inner = has_parts.then(|| format!("{name}."));
            match (inner, slot) {
                (Some(inner), _) if self.json.peek()? == Peek::Object => {
                    let start = self.json.current_index();
                    self.entries(&inner, line)?;
                    let written = &self.text[start..self.json.current_index()];
                    slot.into_iter().for_each(|slot| self.rows.set(slot, |piece| piece.pool.text(written)));
                }
                (_, Some(slot)) => {
                    let value = cell(&mut self.json, &mut self.rows.pieces[slot])?;
                    self.rows.set(slot, |_| value);
                }
                (_, None) => self.json.next_skip()?,
            }
            key = self.json.next_key()?;
        }
        Ok(())
    }
}

/// A list or an object is the text that it is written as.
fn cell(json: &mut Jiter<'_>, piece: &mut Piece) -> Result<Value, JiterError> {
    let (peek, start) = (json.peek()?, json.current_index());
    if peek == Peek::String {
        return Ok(piece.string(json.known_str()?));
    }
    json.known_skip(peek)?;
    Ok(match &*String::from_utf8_lossy(json.slice_to_current(start)) {
        "null" => Value::NULL,
        "true" => Value::TRUE,
        "false" => Value::FALSE,
        written if let Some(number) = Decimal::loose(written) => piece.decimal(&number),
        written @ ("NaN" | "Infinity" | "-Infinity") => piece.float(written.parse().unwrap_or(f64::NAN)),
        written => piece.pool.text(written),
    })
}
