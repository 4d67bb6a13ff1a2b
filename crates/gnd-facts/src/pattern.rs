//! Patterns over the names of nodes. One matches a name and everything below it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use gnd_core::Value;
use gnd_core::words::{nearest, quoted};

/// What a scan of source code knows of names, beyond its edges. A table has none of it.
#[derive(Clone, Debug, Default)]
pub struct KnownNames {
    /// The scanned modules, which are nodes even if no edge names them. Each has the place of its file.
    pub modules: Vec<(Value, Value)>,
    /// Those that stand for a scanned folder, as its `index.ts` does.
    pub root_modules: HashSet<Value>,
    /// The other names that some nodes answer to, as `fs` does to `node:fs`.
    pub spellings: HashMap<String, Vec<String>>,
    /// Whether the language has a package built in.
    pub is_built_in: Option<fn(&str) -> bool>,
    /// Where names start with a domain: the starts that only the scanned code has.
    pub own_prefixes: Vec<String>,
    /// The outside packages that a manifest names.
    pub declared: Vec<String>,
    /// Names that look like those of packages, each with what it stands for in the graph.
    pub aliases: Vec<(String, String)>,
}

impl KnownNames {
    /// A node's own name, and then its other spellings.
    pub fn names<'n>(&'n self, node: &'n str, separator: Option<&str>) -> Vec<NodeName<'n>> {
        let others = self.spellings.get(node).into_iter().flatten().map(String::as_str);
        [node].into_iter().chain(others).map(|text| NodeName::new(text, separator)).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    segments: Vec<String>,
    /// Whether it matches a name alone, without what is below it.
    pub is_exact: bool,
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

    /// What follows its first `depth` segments. A [prefix](Self::prefix) of that is still a whole name.
    pub fn below(&self, depth: usize) -> Self {
        Self { text: self.text, segments: self.segments[depth..].into() }
    }

    pub fn depth(&self) -> usize {
        self.segments.len()
    }

    pub fn segment(&self, at: usize) -> &'a str {
        &self.text[self.segments[at].clone()]
    }

    /// The name of its ancestor with that many segments.
    pub fn prefix(&self, segments: usize) -> &'a str {
        segments.checked_sub(1).map_or("", |last| &self.text[..self.segments[last].end])
    }
}

impl Pattern {
    pub fn new(text: &str, separator: Option<&str>) -> Self {
        let exact = text.strip_prefix('=').filter(|rest| !rest.is_empty());
        let plain = exact.unwrap_or(text);
        let plain = plain.strip_suffix('/').unwrap_or(plain);
        // This is the own module of what it is relative to.
        if plain == "." {
            return Self { text: text.into(), segments: Vec::new(), is_exact: true, is_optional: false };
        }
        let relative = plain.strip_prefix("./").filter(|_| separator == Some("/")).unwrap_or(plain);
        let name = NodeName::new(relative, separator);
        let segments = (0..name.segments.len()).map(|at| name.segment(at).to_owned()).collect();
        Self { text: text.into(), segments, is_exact: exact.is_some(), is_optional: false }
    }

    /// The same pattern, where it is relative to each match of `outer`.
    pub fn inside(&self, outer: &Self) -> Self {
        Self { segments: [&outer.segments[..], &self.segments].concat(), ..self.clone() }
    }

    /// Whether it spells the start of `other`, and so matches all that that does.
    pub fn covers(&self, other: &Self) -> bool {
        match self.is_exact {
            true => other.is_exact && other.segments == self.segments,
            false => other.segments.starts_with(&self.segments),
        }
    }

    /// Whether it ends in `**`, and so has a match at every depth.
    pub fn is_open(&self) -> bool {
        self.segments.last().is_some_and(|last| last == "**")
    }

    pub fn has_wildcard(&self) -> bool {
        self.text.contains('*')
    }

    /// The segments that have no wildcard.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.segments.iter().map(String::as_str).filter(|segment| !segment.contains('*'))
    }

    /// How many segments the shortest matching ancestor of `name` has.
    pub fn matched(&self, name: &NodeName<'_>) -> Option<usize> {
        // Each run of segments between two `**` is matched at the first place that it fits.
        let mut position = 0;
        let mut runs = self.segments.split(|segment| segment == "**").enumerate().peekable();
        while let Some((at, run)) = runs.next() {
            let last = name.segments.len().checked_sub(run.len())?;
            let first = if self.is_exact && runs.peek().is_none() { position.max(last) } else { position };
            let fits =
                |&start: &usize| run.iter().zip(start..).all(|(segment, at)| fits(segment, name.segment(at)));
            position = (first..=if at == 0 { 0 } else { last }).find(fits)? + run.len();
        }
        Some(position)
    }

    /// Whether its first segment matches that of `name`.
    pub fn starts_like(&self, name: &NodeName<'_>) -> bool {
        self.segments.first().is_some_and(|first| fits(first, name.segment(0)))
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

    /// The name that `name`, which it matches at `depth`, is merged into. A `**` at the end merges nothing.
    pub fn merged<'a>(&self, name: &NodeName<'a>, depth: usize) -> &'a str {
        if self.is_open() { name.text } else { name.prefix(depth) }
    }

    /// Says that the pattern matches none of `names`, and offers the nearest one that would.
    pub fn unmatched<'a>(&self, names: impl Iterator<Item = &'a NodeName<'a>>) -> String {
        let help = self.nearest(names).unwrap_or("if none is expected, list it in `allow_unmatched`".into());
        format!("{} matches no node: {help}", quoted(&self.text))
    }

    /// Offers the nearest pattern that would match one of `names`.
    pub fn nearest<'a>(&self, names: impl Iterator<Item = &'a NodeName<'a>>) -> Option<String> {
        let respelt = |name: &NodeName<'_>| {
            let mut text = String::from(if self.is_exact { "=" } else { "" });
            for (at, own) in self.segments.iter().enumerate() {
                let range = name.segments.get(at)?;
                let before = if at == 0 { range.start } else { name.prefix(at).len() };
                text.extend([
                    &name.text[before..range.start],
                    if own == "*" || own == "**" { own } else { name.segment(at) },
                ]);
            }
            Some(text)
        };
        let candidates: std::collections::BTreeSet<String> = names.filter_map(respelt).collect();
        nearest(&self.text, candidates.iter().map(String::as_str))
            .map(|near| format!("did you mean {}?", quoted(near)))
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
            cases.map(|(pattern, name, _)| {
                let (pattern, name) = (Pattern::new(pattern, None), NodeName::new(name, None));
                pattern.matched(&name).map(|depth| pattern.merged(&name, depth))
            }),
            cases.map(|case| case.2)
        );
    }
}
