use gnd_core::{Diagnostic, ErrorCode, Limits, Number, Span};
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, NumberAny, NumberInt, Peek};

use crate::event::{Event, Events, Fatal, Literal, mishap, too_deep};

pub(crate) struct JsonEvents<'a> {
    text: &'a str,
    parser: Jiter<'a>,
    /// Where in the text the parser started.
    origin: usize,
    expecting: Expecting,
    /// What to expect when the current value ends, for each open list or map.
    open: Vec<Expecting>,
    max_depth: usize,
    /// Where the parser stood before the last event.
    before: usize,
}

#[derive(Clone, Copy)]
enum Expecting {
    Value,
    FirstItem,
    NextItem,
    FirstKey,
    NextKey,
}

impl<'a> JsonEvents<'a> {
    pub(crate) fn new(text: &'a str, limits: &Limits) -> Self {
        let parser = Jiter::new(text.as_bytes());
        let max_depth = limits.depth;
        Self { text, parser, origin: 0, expecting: Expecting::Value, open: Vec::new(), max_depth, before: 0 }
    }

    #[inline(always)]
    fn position(&self) -> usize {
        self.origin + self.parser.current_index()
    }

    #[inline(always)]
    fn value(&mut self, peek: Peek) -> Result<Event<'_>, Fatal> {
        let (text, origin) = (self.text, self.origin);
        let fault = |error| syntax_error(text, origin, &error);
        self.expecting = self.open.last().copied().unwrap_or(Expecting::Value);
        match peek {
            Peek::Object => self.enter(Expecting::FirstKey, Expecting::NextKey, Event::MapStart),
            Peek::Array => self.enter(Expecting::FirstItem, Expecting::NextItem, Event::ListStart),
            Peek::Null => self.parser.known_null().map(|()| Event::Null).map_err(fault),
            _ => Ok(scalar(&mut self.parser, peek).map_err(fault)?.map_or(Event::NotFinite, Event::Literal)),
        }
    }

    #[inline]
    fn enter(&mut self, first: Expecting, rest: Expecting, event: Event<'a>) -> Result<Event<'a>, Fatal> {
        if self.open.len() >= self.max_depth {
            return Err(too_deep(self.span(), self.max_depth));
        }
        self.expecting = first;
        self.open.push(rest);
        Ok(event)
    }
}

impl Events for JsonEvents<'_> {
    #[inline(always)]
    fn next(&mut self) -> Result<Event<'_>, Fatal> {
        let (text, origin) = (self.text, self.origin);
        let fault = |error| syntax_error(text, origin, &error);
        self.before = self.position();
        let key = match self.expecting {
            Expecting::FirstKey => self.parser.known_object().map_err(fault)?,
            Expecting::NextKey => self.parser.next_key().map_err(fault)?,
            expecting => {
                let item = match expecting {
                    Expecting::FirstItem => self.parser.known_array(),
                    Expecting::NextItem => self.parser.array_step(),
                    _ => self.parser.peek().map(Some),
                };
                match item.map_err(fault)? {
                    Some(peek) => return self.value(peek),
                    None => None,
                }
            }
        };
        if let Some(key) = key {
            self.expecting = Expecting::Value;
            return Ok(Event::Key(key));
        }
        self.open.pop();
        self.expecting = self.open.last().copied().unwrap_or(Expecting::Value);
        Ok(Event::End)
    }

    /// Worked out only when asked for: the event's token is what was consumed, less the punctuation.
    fn span(&self) -> Span {
        let end = self.position();
        if matches!(self.expecting, Expecting::FirstKey | Expecting::FirstItem) {
            return (end..end + 1).into();
        }
        let consumed = self.text.get(self.before..end).unwrap_or_default();
        let token =
            consumed.trim_start_matches(|c: char| c.is_ascii_whitespace() || matches!(c, ',' | '{' | '['));
        let start = end - token.len();
        (start..start + token.trim_end_matches(':').trim_end().len()).into()
    }

    fn pass_json_items(&mut self, read: impl FnOnce(usize) -> usize) {
        self.origin = read(self.position());
        (self.parser, self.before) = (Jiter::new(&self.text.as_bytes()[self.origin..]), self.origin);
    }

    fn finish(&mut self) -> Result<(), Fatal> {
        self.parser.finish().map_err(|error| syntax_error(self.text, self.origin, &error))
    }
}

/// A text, a truth value or a number; anything else is an error. `None` for a number that is not finite.
#[inline(always)]
pub(crate) fn scalar<'p>(parser: &'p mut Jiter<'_>, peek: Peek) -> Result<Option<Literal<'p>>, JiterError> {
    Ok(match peek {
        Peek::String => Some(Literal::Text(parser.known_str()?.into())),
        Peek::True | Peek::False => Some(Literal::Boolean(parser.known_bool(peek)?)),
        _ => match parser.known_number(peek)? {
            NumberAny::Int(NumberInt::Int(integer)) => Some(Literal::Integer(integer.into())),
            NumberAny::Int(NumberInt::BigInt(integer)) => Some(Literal::Integer(integer.into())),
            NumberAny::Float(float) => Number::from_f64(float).map(Literal::Float),
        },
    })
}

#[cold]
fn syntax_error(text: &str, origin: usize, error: &JiterError) -> Fatal {
    use JsonErrorType::*;
    let at = text.floor_char_boundary(origin + error.index);
    let rest = &text[at..];
    let cause = match &error.error_type {
        JiterErrorType::JsonError(cause) => cause,
        JiterErrorType::WrongType { .. } => &ExpectedSomeValue,
    };
    if matches!(
        cause,
        EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
    ) {
        let end = text.trim_end().len();
        let message = format!("the JSON ends too early ({cause}), so the file may be truncated");
        let error =
            Diagnostic::error(ErrorCode::InputTruncated, Some((end.saturating_sub(1)..end).into()), message);
        return error.help("write the file again, or close what is left open").into();
    }
    let help = match cause {
        _ if rest.starts_with(['/', '#']) => "JSON has no comments; remove it, or write the file as YAML",
        _ if rest.starts_with(['\'', '“', '”']) => "JSON quotes text with a straight `\"`",
        _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => "JSON has only finite numbers",
        TrailingComma => "remove the comma before this",
        TrailingCharacters => "a file holds one JSON document; remove what follows it",
        NumberOutOfRange => "a number has at most 4,300 digits",
        _ => "correct the JSON here; if the file is YAML, name it .yaml",
    };
    let span = Span::from(at..text.ceil_char_boundary(at + 1));
    Diagnostic::error(ErrorCode::InputSyntax, span, format!("invalid JSON: {cause}"))
        .help(mishap(text).unwrap_or(help))
        .into()
}
