//! The only module that knows the YAML parser.

use std::borrow::Cow;

use gnd_core::{Diagnostic, ErrorCode, Limits, Span};
use granit_parser::{ErrorKind, Event as Yaml, Options, Parser, ScanError, StrInput, Tag};

use crate::event::{Event, Events, Fatal, Literal, mishap, too_deep};
use crate::yaml_scalar;

pub(crate) struct YamlEvents<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    open: Vec<Nesting>,
    max_depth: usize,
    span: Span,
    anchor: usize,
    key: Cow<'a, str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    List,
    MapBeforeKey,
    MapBeforeValue,
}

impl<'a> YamlEvents<'a> {
    pub(crate) fn new(text: &'a str, limits: &Limits) -> Self {
        let mut options = Options::default();
        options.flow_nesting_limit = limits.depth.saturating_add(1);
        options.block_nesting_limit = limits.depth.saturating_add(1);
        let parser = Parser::new_from_str_with_options(text, options);
        let max_depth = limits.depth;
        Self { text, parser, open: Vec::new(), max_depth, span: Span::default(), anchor: 0, key: "".into() }
    }

    /// Whether the document has an alias or a merge key, which only a tree can resolve.
    pub(crate) fn refers_back(text: &'a str, limits: &Limits) -> bool {
        if !(text.contains("<<") || text.contains('&') && text.contains('*')) {
            return false;
        }
        let mut events = Self::new(text, limits);
        loop {
            match events.next() {
                Ok(Event::Alias(_) | Event::MergeKey) => return true,
                Ok(_) => {}
                Err(_) => return false,
            }
            if events.open.is_empty() {
                return false;
            }
        }
    }

    /// The next event that is part of a node, or `None` at the end of the file.
    fn next_content(&mut self) -> Result<Option<Yaml<'a>>, Fatal> {
        while let Some(parsed) = self.parser.next_event() {
            let (event, span) = parsed.map_err(|error| self.syntax_error(&error))?;
            self.span = span.byte_range().unwrap_or_default().into();
            if event.is_node() || matches!(event, Yaml::SequenceEnd { .. } | Yaml::MappingEnd { .. }) {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    fn enter(&mut self, within: Nesting, tag: Option<&Tag>, event: Event<'a>) -> Result<Event<'a>, Fatal> {
        if let Some(tag) = tag.filter(|tag| !matches!(tag.core_suffix(), Some("seq" | "map"))) {
            return Err(self.unknown_tag(tag));
        }
        if self.open.len() >= self.max_depth {
            return Err(too_deep(self.span, self.max_depth));
        }
        self.open.push(within);
        Ok(event)
    }

    fn unknown_tag(&self, tag: &Tag) -> Fatal {
        let message = format!("the YAML tag `{}` cannot be read here", tag.original());
        Diagnostic::error(ErrorCode::InputSyntax, self.span, message)
            .help("quote text that starts with `!`; if a tag was meant, make the value fit it or remove it")
            .into()
    }

    fn syntax_error(&self, error: &ScanError) -> Fatal {
        let at = self.text.floor_char_boundary(error.marker().byte_offset().unwrap_or(self.span.end));
        let span = Span::from(at..self.text.ceil_char_boundary(at + 1));
        if *error.kind() == ErrorKind::RecursionLimitExceeded {
            return too_deep(span, self.max_depth);
        }
        let cause = error.info();
        let help = if let Some(fix) = mishap(self.text) {
            fix
        } else if cause.contains("tab") {
            "indent with spaces"
        } else if cause.contains("unclosed") || self.text[at..].trim_start().is_empty() {
            "close what is left open; the file may be truncated"
        } else {
            "check the indentation here, and quote text that holds `: ` or starts with punctuation"
        };
        Diagnostic::error(ErrorCode::InputSyntax, span, format!("invalid YAML: {cause}")).help(help).into()
    }
}

impl Events for YamlEvents<'_> {
    fn next(&mut self) -> Result<Event<'_>, Fatal> {
        let event = self.next_content()?.ok_or_else(crate::file::empty)?;
        self.anchor = event.anchor_id().unwrap_or(0);
        if !event.is_node() {
            self.open.pop();
            return Ok(Event::End);
        }
        let is_key = self.open.last() == Some(&Nesting::MapBeforeKey);
        if let Some(within) = self.open.last_mut().filter(|within| **within != Nesting::List) {
            *within = if is_key { Nesting::MapBeforeValue } else { Nesting::MapBeforeKey };
        }
        match event {
            Yaml::Scalar { value, style, .. } if is_key && style.is_plain() && value == "<<" => {
                Ok(Event::MergeKey)
            }
            Yaml::Scalar { value, .. } if is_key => {
                self.key = value;
                Ok(Event::Key(&self.key))
            }
            _ if is_key => {
                let error = Diagnostic::error(ErrorCode::InputSyntax, self.span, "a key must be plain text");
                Err(error.help("quote text that starts with `{`, `[` or `*`").into())
            }
            Yaml::Scalar { value, tag: Some(tag), .. } => {
                yaml_scalar::tagged(value, tag.core_suffix()).ok_or_else(|| self.unknown_tag(&tag))
            }
            Yaml::Scalar { value, style, .. } if style.is_plain() => Ok(yaml_scalar::plain(value)),
            Yaml::Scalar { value, .. } => Ok(Event::Literal(Literal::Text(value))),
            Yaml::SequenceStart { tag, .. } => self.enter(Nesting::List, tag.as_deref(), Event::ListStart),
            Yaml::MappingStart { tag, .. } => {
                self.enter(Nesting::MapBeforeKey, tag.as_deref(), Event::MapStart)
            }
            other => Ok(other.alias_id().map_or(Event::Null, Event::Alias)),
        }
    }

    fn span(&self) -> Span {
        self.span
    }

    fn anchor(&self) -> Option<usize> {
        (self.anchor != 0).then_some(self.anchor)
    }

    fn finish(&mut self) -> Result<(), Fatal> {
        while let Some(event) = self.next_content()? {
            // A closing `---` starts an empty document, which holds nothing to miss.
            if !event.scalar().is_some_and(|(_, style)| style.is_omitted()) {
                let message = "the file holds a second YAML document";
                let error = Diagnostic::error(ErrorCode::InputSyntax, self.span, message);
                return Err(error.help("remove the `---` and join the two, or split the file").into());
            }
        }
        Ok(())
    }
}
