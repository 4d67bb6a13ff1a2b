//! Finds the tags and comments of a template. What stands in an attribute, or in a string of an expression, is neither.

use std::ops::Range;

use super::markup::quoted;

/// An opening tag, from its `<` to its `>`.
pub(super) struct Tag<'t>(pub(super) &'t str);

pub(super) enum Markup {
    Comment(Range<usize>),
    /// Where a `<script`, `<style` or `<template` starts, and which it is.
    Block(usize, &'static str),
}

pub(super) struct Tags<'t> {
    text: &'t str,
    /// Where the search goes on.
    pub(super) at: usize,
    /// Whether braces hold expressions, and how many are open.
    has_expressions: bool,
    braces: usize,
    /// Each `<script` that starts a line. Nothing that may have been misread reaches past one.
    script_lines: Vec<usize>,
    /// A tag that was not closed has been read up to here, so no other is tried before.
    unclosed_until: usize,
    last_comment_end: usize,
}

/// The length of the string in an expression that `rest` starts with. Only such a string is followed by punctuation.
fn string(rest: &[u8]) -> Option<usize> {
    let is_followed = |&length: &usize| {
        rest[length..].trim_ascii_start().first().is_some_and(|it| b"})],:;+.?=!&|".contains(it))
    };
    quoted(rest).filter(is_followed)
}

impl<'t> Tag<'t> {
    pub(super) fn at(rest: &'t str) -> Option<Self> {
        let bytes = rest.as_bytes();
        let mut braces = 0_usize;
        let mut at = 0;
        loop {
            match *bytes.get(at)? {
                b'>' if braces == 0 => return Some(Self(&rest[..=at])),
                b'{' => braces += 1,
                b'}' => braces = braces.saturating_sub(1),
                b'\\' => at += 1,
                _ if braces > 0 => at += string(&bytes[at..]).map_or(0, |length| length - 1),
                quote @ (b'"' | b'\'' | b'`') if bytes[..at].trim_ascii_end().ends_with(b"=") => {
                    at += 1 + memchr::memchr(quote, &bytes[at + 1..])?
                }
                _ => {}
            }
            at += 1;
        }
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'t str> {
        let value = |(at, _): (usize, &str)| {
            let after = self.0[at + name.len()..].trim_start().strip_prefix('=')?.trim_start();
            let value = match after.strip_prefix(['"', '\'']) {
                Some(quoted) => quoted.split(&after[..1]).next(),
                None => after.split([' ', '\t', '\r', '\n', '>']).next(),
            };
            value.filter(|_| self.0[..at].ends_with(char::is_whitespace))
        };
        self.0.match_indices(name).find_map(value)
    }
}

/// Which of the tags that matter `rest` starts with.
fn block_name(rest: &str) -> Option<&'static str> {
    let ends_a_name = |after: &str| after.starts_with(['>', '/', ' ', '\t', '\r', '\n']);
    let is_named = |name: &&str| rest[1..].strip_prefix(*name).is_some_and(ends_a_name);
    ["script", "style", "template"].into_iter().find(is_named)
}

impl<'t> Tags<'t> {
    pub(super) fn new(text: &'t str, at: usize, has_expressions: bool) -> Self {
        let starts_a_line = |&at: &usize| text[..at].trim_end_matches([' ', '\t']).ends_with('\n');
        let script_lines = text.match_indices("<script").map(|(at, _)| at).filter(starts_a_line).collect();
        let last_comment_end = text.rfind("-->").unwrap_or(0);
        Self { text, at, has_expressions, braces: 0, script_lines, unclosed_until: 0, last_comment_end }
    }

    /// The first `<script` after `at` that starts a line, or else the end.
    pub(super) fn script_line_after(&self, at: usize) -> usize {
        let passed = self.script_lines.partition_point(|&line| line <= at);
        self.script_lines.get(passed).copied().unwrap_or(self.text.len())
    }

    fn opening(&mut self, start: usize) -> Option<Markup> {
        let rest = &self.text[start..];
        if rest.starts_with("<!--") && start < self.last_comment_end {
            self.at = start + rest.find("-->")?;
            return Some(Markup::Comment(start..self.at));
        } else if let Some(name) = block_name(rest) {
            return Some(Markup::Block(start, name));
        } else if self.braces == 0
            && start >= self.unclosed_until
            && rest[1..].starts_with(char::is_alphabetic)
        {
            let limit = self.script_line_after(start);
            match Tag::at(&self.text[start..limit]) {
                Some(tag) => self.at = start + tag.0.len(),
                None => self.unclosed_until = limit,
            }
        }
        None
    }
}

impl Iterator for Tags<'_> {
    type Item = Markup;

    fn next(&mut self) -> Option<Markup> {
        loop {
            let start = self.at;
            let bytes = self.text.as_bytes();
            let byte = *bytes.get(start)?;
            self.at += 1;
            match byte {
                b'<' if let Some(found) = self.opening(start) => return Some(found),
                b'{' if self.has_expressions => self.braces += 1,
                b'}' => self.braces = self.braces.saturating_sub(1),
                b'\\' if bytes.get(self.at) == Some(&b'`') => self.at += 1,
                _ if self.braces > 0 => self.at = start + string(&bytes[start..]).unwrap_or(1),
                _ => {}
            }
        }
    }
}
