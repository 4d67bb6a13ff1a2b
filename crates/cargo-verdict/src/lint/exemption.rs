//! Comments that exempt a finding: `// verdict: allow(FINDING) REASON`.

use std::ops::{Range, RangeInclusive};

use gnd_sources::code::LineIndex;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::catalogue::Kind;
use super::site::{Site, excerpt};

const MARK: &str = "verdict:";

#[derive(Clone, Debug)]
pub(super) enum Covers {
    Lines(Kind, RangeInclusive<u32>),
    /// The goldens at or under this path, which is from the folder of the file.
    Goldens(String),
}

#[derive(Clone, Debug)]
pub(super) struct Exemption {
    pub(super) covers: Covers,
    /// What it is if it covers nothing.
    pub(super) if_stale: Site,
}

/// The tokens of one group, with their places.
struct Level {
    tokens: Vec<(Range<usize>, TokenTree)>,
}

impl Level {
    fn new(stream: TokenStream) -> Self {
        Self { tokens: stream.into_iter().map(|token| (token.span().byte_range(), token)).collect() }
    }

    /// The last line of the statement, arm or item that starts at a token.
    fn end_of_statement(&self, first: usize) -> Option<u32> {
        let (rest, mut is_an_arm) = (&self.tokens[first..], false);
        let mark = |at: usize| {
            if let Some((_, TokenTree::Punct(mark))) = rest.get(at) { mark.as_char() } else { ' ' }
        };
        let is_end = |at: usize| {
            is_an_arm |= mark(at) == '=' && mark(at + 1) == '>';
            let goes_on = !" #".contains(mark(at + 1))
                || matches!(rest.get(at + 1), Some((_, TokenTree::Ident(next))) if next == "else");
            let is_a_block =
                matches!(&rest[at].1, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
            mark(at) == ';' || mark(at) == ',' && is_an_arm || is_a_block && !goes_on
        };
        let end = (0..rest.len()).position(is_end).or(rest.len().checked_sub(1))?;
        Some(rest[end].1.span().end().line as u32)
    }
}

/// A comment that looks like an exemption and is none becomes a site.
pub(super) fn read(text: &str, sites: &mut Vec<Site>) -> Vec<Exemption> {
    let is_comment =
        |&at: &usize| ["//", "/*"].iter().any(|it| text[..at].trim_end_matches([' ', '\t']).ends_with(it));
    let offsets: Vec<usize> = memchr::memmem::find_iter(text.as_bytes(), MARK).filter(is_comment).collect();
    let Some(stream) = offsets.first().and_then(|_| text.parse::<TokenStream>().ok()) else {
        return Vec::new();
    };
    let (lines, mut open, mut found) =
        (LineIndex::new(text.as_bytes()), vec![(usize::MAX, Level::new(stream))], Vec::new());
    for at in offsets {
        let Some(next) = next_token(&mut open, at) else { continue };
        let (line, rest) = (lines.at(at), text[at + MARK.len()..].lines().next().unwrap_or_default());
        let (directive, before) =
            (rest.split("*/").next().unwrap_or_default().trim(), text[..at].rsplit('\n').next());
        let before = before.unwrap_or_default().trim_end().trim_end_matches(['/', '*']).trim();
        let level = open.last().map(|(_, level)| level);
        let last = match before.chars().last() {
            None => level.and_then(|level| level.end_of_statement(next)),
            // After an opening brace, it is about all that the brace holds.
            Some('{') => open.last().map(|(end, _)| lines.at(*end)),
            Some(_) => None,
        };
        let site = |kind, instead| Site {
            kind,
            test: String::new(),
            line,
            code: excerpt(&format!("{MARK} {directive}")),
            instead,
        };
        match parse(directive, line..=last.unwrap_or(line)) {
            Ok(covers) => found.extend(covers.into_iter().map(|covers| {
                let instead = match &covers {
                    Covers::Lines(kind, _) => format!("delete it: there is no `{}` here", kind.entry().name),
                    Covers::Goldens(_) => "delete it: no golden there holds a failure".into(),
                };
                Exemption { covers, if_stale: site(Kind::StaleExemption, instead) }
            })),
            Err(instead) => sites.push(site(Kind::BadExemption, instead)),
        }
    }
    found
}

/// Opens the groups round an offset, which must not decrease from call to call, and returns the position of the token
/// after it. `None` inside a string or a doc comment.
fn next_token(open: &mut Vec<(usize, Level)>, at: usize) -> Option<usize> {
    while open.pop_if(|(end, _)| *end <= at).is_some() {}
    loop {
        let tokens = &open.last()?.1.tokens;
        let next = tokens.partition_point(|(place, _)| place.end <= at);
        match tokens.get(next).filter(|(place, _)| place.start <= at) {
            None => return Some(next),
            Some((place, TokenTree::Group(group))) => open.push((place.end, Level::new(group.stream()))),
            Some(_) => return None,
        }
    }
}

/// Empty for a comment that only starts with the same word.
fn parse(directive: &str, lines: RangeInclusive<u32>) -> Result<Vec<Covers>, String> {
    const USAGE: &str = "write `// verdict: allow(FINDING) REASON`";
    let verb = directive.split(['(', ' ']).next().unwrap_or_default();
    let rest = directive[verb.len()..].trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let is_known = ["allow", "allow-file", "negative-control"].contains(&verb);
    let (names, reason) = match rest {
        Some(parts) if is_known => parts,
        None if !is_known => return Ok(Vec::new()),
        _ => return Err(USAGE.into()),
    };
    if !reason.contains(char::is_alphanumeric) {
        return Err(format!("give the reason after `{verb}({names})`"));
    } else if verb == "negative-control" {
        return Ok(vec![Covers::Goldens(names.trim().into())]);
    }
    let covers = |name: &str| match Kind::named(name.trim())? {
        Kind::BadExemption | Kind::StaleExemption => Err("delete it: an exemption cannot be exempted".into()),
        kind => Ok(Covers::Lines(kind, if verb == "allow" { lines.clone() } else { 0..=u32::MAX })),
    };
    names.split(',').map(covers).collect()
}
