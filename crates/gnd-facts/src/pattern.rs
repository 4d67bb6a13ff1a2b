//! Patterns over the names of nodes. One matches a name and everything below it.

use std::ops::Range;

use foldhash::HashMap;
use gnd_core::Value;
use gnd_core::words::{nearest, quoted};

/// What a scan of source code knows of names, beyond its edges. A table has none of it.
#[derive(Clone, Debug, Default)]
pub struct KnownNames {
    /// The scanned modules, which are nodes even if no edge names them.
    pub modules: Vec<Value>,
    /// The other names that some nodes answer to, as `fs` does to `node:fs`.
    pub spellings: HashMap<String, Vec<String>>,
    /// Whether the language has a package built in.
    pub is_built_in: Option<fn(&str) -> bool>,
    /// The outside packages that a manifest names.
    pub declared: Vec<String>,
    /// Names that look like those of packages, each with what it stands for in the graph.
    pub aliases: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    segments: Vec<String>,
    /// Whether it may match no node.
    pub is_optional: bool,
}

/// A node's name, and where its segments are.
pub struct NodeName<'a> {
    text: &'a str,
    segments: Vec<Range<usize>>,
}

impl<'a> NodeName<'a> {
    /// Segments part at `separator` or, without one, at `.`, `/` and `::`.
    pub fn new(text: &'a str, separator: Option<&str>) -> Self {
        let mut segments = Vec::new();
        let mut start = 0;
        let mut at = 0;
        while at < text.len() {
            let width = match text.as_bytes()[at..] {
                _ if separator
                    .is_some_and(|separator| !text.as_bytes()[at..].starts_with(separator.as_bytes())) =>
                {
                    0
                }
                [b'.' | b'/', ..] => 1,
                [b':', b':', ..] => 2,
                _ => 0,
            };
            if width > 0 {
                segments.push(start..at);
                start = at + width;
            }
            at += width.max(1);
        }
        segments.push(start..text.len());
        Self { text, segments }
    }

    fn segment(&self, at: usize) -> &'a str {
        &self.text[self.segments[at].clone()]
    }

    /// The name of its ancestor with that many segments.
    pub fn prefix(&self, segments: usize) -> &'a str {
        segments.checked_sub(1).map_or("", |last| &self.text[..self.segments[last].end])
    }
}

impl Pattern {
    pub fn new(text: &str, separator: Option<&str>) -> Self {
        let plain = text.strip_suffix('/').unwrap_or(text);
        let relative = plain.strip_prefix("./").filter(|_| separator == Some("/")).unwrap_or(plain);
        let name = NodeName::new(relative, separator);
        let segments = (0..name.segments.len()).map(|at| name.segment(at).to_owned()).collect();
        Self { text: text.into(), segments, is_optional: false }
    }

    pub fn matches(&self, name: &str, separator: &str) -> bool {
        self.matched(&NodeName::new(name, Some(separator))).is_some()
    }

    /// Whether it spells the start of `other`, and so matches all that that does.
    pub fn covers(&self, other: &Self) -> bool {
        other.segments.starts_with(&self.segments)
    }

    pub fn has_wildcard(&self) -> bool {
        self.text.contains('*')
    }

    /// How many segments have no wildcard.
    pub fn literal_segments(&self) -> usize {
        self.segments.iter().filter(|segment| !segment.contains('*')).count()
    }

    /// How many segments the shortest matching ancestor of `name` has.
    pub fn matched(&self, name: &NodeName<'_>) -> Option<usize> {
        // Each run of segments between two `**` is matched at the first place that it fits.
        let mut position = 0;
        for (at, run) in self.segments.split(|segment| segment == "**").enumerate() {
            let last = name.segments.len().checked_sub(run.len())?;
            let fits =
                |&start: &usize| run.iter().zip(start..).all(|(segment, at)| fits(segment, name.segment(at)));
            position = (position..=if at == 0 { 0 } else { last }).find(fits)? + run.len();
        }
        Some(position)
    }

    /// Whether its first segment matches that of `name`.
    pub fn starts_like(&self, name: &NodeName<'_>) -> bool {
        fits(&self.segments[0], name.segment(0))
    }

    /// Each of its segments that does not match the one of `name` at that position: the position, and both.
    pub fn differences<'a>(
        &'a self,
        name: &'a NodeName<'_>,
    ) -> impl Iterator<Item = (usize, &'a str, &'a str)> {
        let pairs = self.segments.iter().take(name.segments.len()).enumerate();
        pairs
            .map(|(at, own)| (at, own.as_str(), name.segment(at)))
            .filter(|(_, own, other)| !fits(own, other))
    }

    /// The name that `name` is merged into. A `**` at the end merges nothing.
    pub fn merged<'a>(&self, name: &NodeName<'a>) -> Option<&'a str> {
        let is_open = self.segments.last().is_some_and(|last| last == "**");
        self.matched(name).map(|segments| if is_open { name.text } else { name.prefix(segments) })
    }

    /// Says that the pattern matches none of `names`, and offers the nearest one that would.
    pub fn unmatched<'a>(&self, names: impl Iterator<Item = NodeName<'a>>) -> String {
        let respelt = |name: NodeName<'_>| {
            let mut text = String::new();
            for (at, own) in self.segments.iter().enumerate() {
                let range = name.segments.get(at)?;
                let before = name.prefix(at).len();
                text.extend([
                    &name.text[before..range.start],
                    if own == "*" || own == "**" { own } else { name.segment(at) },
                ]);
            }
            Some(text)
        };
        let candidates: std::collections::BTreeSet<String> = names.filter_map(respelt).collect();
        let help = match nearest(&self.text, candidates.iter().map(String::as_str)) {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None => "if none is expected, list it in `allow_unmatched`".into(),
        };
        format!("{} matches no node: {help}", quoted(&self.text))
    }
}

/// Inside a segment, `*` is any run of characters.
fn fits(pattern: &str, segment: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == segment };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = segment.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_segments_from_the_start() {
        let cases = [
            ("a.web", "a.web.views", Some("a.web")),
            ("a.web", "a.webhooks", None),
            ("a.*", "a", None),
            ("a.*", "a::b/c", Some("a::b")),
            ("**.m", "a.b.m.x.m", Some("a.b.m")),
            ("a.**.m", "a.m", Some("a.m")),
            ("a.**", "a.b.c", Some("a.b.c")),
            ("a/", "a/b", Some("a")),
            ("a.test_*", "a.test_é.b", Some("a.test_é")),
            ("b", "a.b", None),
        ];
        assert_eq!(
            cases.map(|(pattern, name, _)| Pattern::new(pattern, None).merged(&NodeName::new(name, None))),
            cases.map(|case| case.2)
        );
    }
}
