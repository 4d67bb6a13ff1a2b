use std::borrow::Cow;
use std::path::Path;

use gnd_core::{Diagnostic, ErrorCode, Number, Scalar, Source, Span};

/// A fault that stops a file from being read any further.
pub type Fatal = Box<Diagnostic>;

/// A scalar as it was written: `1` and `1.0` are the same value, but only the first is an `Integer`.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal<'a> {
    Boolean(bool),
    Integer(Number),
    Float(Number),
    Text(Cow<'a, str>),
}

impl Literal<'_> {
    pub fn scalar(&self) -> Scalar<'_> {
        match self {
            Self::Boolean(truth) => Scalar::Boolean(*truth),
            Self::Integer(number) | Self::Float(number) => Scalar::Number(number.clone()),
            Self::Text(text) => Scalar::Text(Cow::Borrowed(text)),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn into_owned(self) -> Literal<'static> {
        match self {
            Self::Boolean(truth) => Literal::Boolean(truth),
            Self::Integer(number) => Literal::Integer(number),
            Self::Float(number) => Literal::Float(number),
            Self::Text(text) => Literal::Text(text.into_owned().into()),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Boolean(_) => "a boolean",
            Self::Integer(_) => "an integer",
            Self::Float(_) => "a decimal number",
            Self::Text(_) => "text",
        }
    }
}

#[derive(Debug)]
pub enum Event<'a> {
    Null,
    /// NaN, an infinity, or a number too large for a float.
    NotFinite,
    Literal(Literal<'a>),
    ListStart,
    MapStart,
    Key(&'a str),
    /// Closes the innermost list or map.
    End,
    /// YAML only, and seen only by the tree builder.
    Alias(usize),
    /// YAML's `<<` key, seen only by the tree builder.
    MergeKey,
}

impl Event<'_> {
    /// What the value that starts here is, for "expected …, found …".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::NotFinite => "a number that is not finite",
            Self::Literal(literal) => literal.kind(),
            Self::ListStart => "a list",
            Self::MapStart => "a map",
            Self::Key(_) | Self::End | Self::Alias(_) | Self::MergeKey => "nothing",
        }
    }
}

/// One well-nested document, read on demand.
pub trait Events {
    fn next(&mut self) -> Result<Event<'_>, Fatal>;

    /// Where the last event stands.
    fn span(&self) -> Span;

    /// The YAML anchor on the last event.
    fn anchor(&self) -> Option<usize> {
        None
    }

    /// Only in JSON, after an item of a list: `read` gets the offset at which that item ends, and returns the end of a
    /// later one, from which parsing goes on.
    fn pass_json_items(&mut self, _read: impl FnOnce(usize) -> usize) {}

    /// Checks that nothing follows the document.
    fn finish(&mut self) -> Result<(), Fatal>;

    /// Reads on to the end of the innermost open list or map.
    fn skip_rest(&mut self) -> Result<(), Fatal> {
        let mut open = 1usize;
        while open > 0 {
            match self.next()? {
                Event::ListStart | Event::MapStart => open += 1,
                Event::End => open -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    fn skip_value(&mut self) -> Result<(), Fatal> {
        if matches!(self.next()?, Event::ListStart | Event::MapStart) { self.skip_rest() } else { Ok(()) }
    }
}

/// The extension decides. Without a known one, as for a pipe, the first characters do.
pub(crate) fn is_json(source: &Source) -> bool {
    match Path::new(&source.name).extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "json" => true,
        Some(extension) if extension == "yaml" || extension == "yml" => false,
        _ => source
            .text()
            .trim_start()
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with('"')),
    }
}

/// The fix for what often happens to a whole file, and which a parser would only stumble over.
pub(crate) fn mishap(text: &str) -> Option<&'static str> {
    if text.starts_with("version https://git-lfs") {
        Some("this is a Git LFS pointer; run `git lfs pull`")
    } else if text.starts_with("<<<<<<< ") || text.contains("\n<<<<<<< ") {
        Some("resolve the merge conflict")
    } else if text.trim_start().starts_with("```") {
        Some("remove the Markdown fence around the file")
    } else if text.contains(":\u{a0}") || text.contains("\n\u{a0}") {
        Some(
            "the file has no-break spaces after a `:` or in its indentation; replace them with ordinary spaces",
        )
    } else {
        None
    }
}

pub(crate) fn too_deep(span: Span, limit: usize) -> Fatal {
    let message = format!("lists and maps are nested more than {limit} deep");
    Diagnostic::error(ErrorCode::InputTooDeep, span, message)
        .help("raise the nesting limit with --max-depth")
        .into()
}
