//! Names that stand for a path, or for another package.

use gnd_sources::store::path::joined;
use regex::Regex;

#[derive(Clone, Debug)]
pub(super) struct Alias {
    pub(super) key: Key,
    pub(super) replacement: Replacement,
}

#[derive(Clone, Debug)]
pub(super) enum Key {
    /// This name, and those below it.
    Prefix(String),
    Exact(String),
    Pattern(Regex),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Replacement {
    /// From the top.
    Path(String),
    Package(String),
}

impl Key {
    /// As tsconfig, import maps and bundlers write it: `@app`, `@app/`, `@app/*`, or `@app$` for that name alone.
    pub(super) fn new(written: &str) -> Self {
        match written.strip_suffix('$').filter(|name| !name.is_empty()) {
            Some(name) => Self::Exact(name.into()),
            None => Self::Prefix(without_wildcard(written).into()),
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        if let Self::Prefix(name) | Self::Exact(name) = self { Some(name) } else { None }
    }
}

pub(super) fn without_wildcard(written: &str) -> &str {
    written.trim_end_matches('*').trim_end_matches('/')
}

impl Replacement {
    pub(super) fn into_path(self) -> Option<String> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    fn text(&self) -> &str {
        let (Self::Path(text) | Self::Package(text)) = self;
        text
    }
}

impl Alias {
    pub(super) fn of_path(name: &str, path: &str) -> Self {
        Self { key: Key::new(name), replacement: Replacement::Path(path.into()) }
    }

    /// What `specifier` becomes, if this applies to it.
    pub(super) fn apply(&self, specifier: &str) -> Option<Replacement> {
        let target = self.replacement.text();
        let replaced = match &self.key {
            Key::Exact(name) => (name == specifier).then(|| target.to_owned())?,
            // An empty name stands for a folder in which any bare name is looked for.
            Key::Prefix(name) if name.is_empty() => format!("{target}/{specifier}"),
            Key::Prefix(name) => {
                let rest =
                    specifier.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
                format!("{}{rest}", without_wildcard(target))
            }
            Key::Pattern(pattern) => {
                let found = pattern.captures(specifier).filter(|found| found.get_match().start() == 0)?;
                let group = |text: String, at| {
                    text.replace(&format!("${at}"), found.get(at).map_or("", |it| it.as_str()))
                };
                (1..found.len()).fold(target.to_owned(), group) + &specifier[found.get_match().end()..]
            }
        };
        Some(match self.replacement {
            Replacement::Path(_) => Replacement::Path(joined("", &replaced)?),
            Replacement::Package(_) => Replacement::Package(replaced),
        })
    }
}
