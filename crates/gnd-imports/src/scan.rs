//! What the scanners of all languages share: the files, parsing them in parallel, and gathering the graph.

use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use globset::GlobSet;
use gnd_core::words::quoted;
use gnd_rules::rule_file::{Code, Language};
use gnd_sources::code;
use gnd_sources::store::path::{below, split};
use gnd_sources::{Flaw, locked};
use rayon::prelude::*;

use crate::{Edge, Graph, Kind, Node};
use gnd_sources::code::Tree;

/// By a file's extension and digest.
pub(crate) type Cache<T> = Mutex<HashMap<(String, String), Result<Arc<T>, Flaw>>>;

pub(crate) struct Scan {
    pub(crate) tree: Arc<Tree>,
    exclude: GlobSet,
    graph: Graph,
    /// The sources, parsed or not.
    sources: Vec<String>,
}

/// A module that imports are written in.
pub(crate) struct Importer {
    name: Arc<str>,
    file: Arc<str>,
}

/// Where an import leads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    Inside(String),
    Outside(String),
    /// Outside, unless it is an alias that is not known.
    Doubtful(String),
    /// Into the scanned code, where there is no such thing. This is the import as it is written.
    Missing(String),
}

pub(crate) fn unparsed(line: u32, cause: impl std::fmt::Display) -> Flaw {
    let message = format!("this file does not parse, so its imports are unknown: {cause}");
    Flaw::new("imports:unparsed", message, "mend it, or list it in `exclude`").at(line)
}

pub(crate) fn utf8<'b>(bytes: &'b [u8], cause: &str) -> Result<&'b str, Flaw> {
    code::utf8(bytes, cause).map_err(|it| unparsed(it.line, it.cause))
}

pub(crate) fn refuse_too_deep(text: &str, language: Language, has_generics: bool) -> Result<(), Flaw> {
    code::refuse_too_deep(text, language, has_generics).map_err(|it| unparsed(it.line, it.cause))
}

impl Scan {
    pub(crate) fn new(tree: Arc<Tree>, code: &Code) -> Self {
        Self { tree, exclude: code.exclude.clone(), graph: Graph::default(), sources: Vec::new() }
    }

    /// A glob may start from the rule file's folder, or from a scanned path.
    pub(crate) fn is_excluded(&self, path: &str) -> bool {
        let from_roots = || self.tree.roots.iter().filter_map(|root| below(root, path));
        !self.exclude.is_empty()
            && (self.exclude.is_match(self.tree.relative(path))
                || from_roots().any(|rest| self.exclude.is_match(rest)))
    }

    /// For each file, what `parse` makes of its extension and bytes. One that does not parse is noted.
    pub(crate) fn parse_all<T: Send + Sync>(
        &mut self,
        files: &[&str],
        cache: &Cache<T>,
        parse: impl Fn(&str, &[u8]) -> Result<T, Flaw> + Sync,
    ) -> Vec<Option<Arc<T>>> {
        let one = |path: &&str| {
            let (bytes, digest) = self.tree.read(path)?;
            let key = (split(path).1.split_once('.').unwrap_or_default().1.to_owned(), digest);
            if key.1.is_empty() {
                return parse(&key.0, &bytes).map(Arc::new);
            }
            let known = locked(cache).get(&key).cloned();
            known.unwrap_or_else(|| {
                let parsed = parse(&key.0, &bytes).map(Arc::new);
                locked(cache).insert(key, parsed.clone());
                parsed
            })
        };
        let parsed: Vec<Result<Arc<T>, Flaw>> = files.par_iter().with_max_len(4).map(one).collect();
        self.sources.extend(files.iter().map(|&path| path.to_owned()));
        parsed
            .into_iter()
            .zip(files)
            .map(|(parsed, path)| parsed.map_err(|flaw| self.fail(path, flaw)).ok())
            .collect()
    }

    /// Notes a file without which the graph is not whole.
    pub(crate) fn fail(&mut self, path: &str, flaw: Flaw) {
        self.sources.push(path.into());
        self.graph.unparsed.push((self.tree.relative(path), flaw));
    }

    pub(crate) fn importer(&self, name: &str, path: &str) -> Importer {
        Importer { name: name.into(), file: self.tree.relative(path).into() }
    }

    pub(crate) fn node(&mut self, name: &str, path: &str, within_file: &str) -> Importer {
        let importer = self.importer(name, path);
        self.graph.nodes.push(Node {
            name: name.into(),
            file: importer.file.clone(),
            within_file: within_file.into(),
        });
        importer
    }

    pub(crate) fn import(&mut self, importer: &Importer, target: Target, kind: Kind, line: u32) {
        let (to, is_external) = match target {
            Target::Inside(name) => (name, false),
            Target::Outside(name) => (name, true),
            Target::Doubtful(name) => {
                let message = format!(
                    "{} is taken for a package, but may be an alias from a tsconfig that is not in the project",
                    quoted(&name)
                );
                let flaw = Flaw::new(
                    "imports:doubtful",
                    message,
                    "list it in package.json, or repeat the `paths` in the project's own tsconfig",
                );
                self.graph.warnings.push((importer.file.to_string(), flaw.at(line)));
                (name, true)
            }
            Target::Missing(written) => {
                let message = format!("{} points into the scanned code, and finds nothing", quoted(&written));
                let flaw = Flaw::new(
                    "imports:unresolved",
                    message,
                    "correct it or, if the file is generated or in `.gitignore`, list that in `exclude`",
                )
                .at(line);
                return self.graph.warnings.push((importer.file.to_string(), flaw));
            }
        };
        self.graph.edges.push(Edge {
            from: importer.name.clone(),
            to,
            kind,
            is_external,
            file: importer.file.clone(),
            line,
        });
    }

    pub(crate) fn finish(self) -> Result<Graph, (String, Flaw)> {
        let Self { tree, mut graph, sources, .. } = self;
        let mut seen = HashSet::default();
        graph.nodes.retain(|node| seen.insert(node.name.clone()));
        graph.edges.par_sort_by(|one, other| {
            (&one.from, &one.to, one.kind, &one.file, one.line).cmp(&(
                &other.from,
                &other.to,
                other.kind,
                &other.file,
                other.line,
            ))
        });
        graph.edges.dedup_by(|later, first| {
            (&later.from, &later.to, later.kind) == (&first.from, &first.to, first.kind)
        });
        graph.edges.par_sort_by(|one, other| {
            (&one.from, &one.file, one.line).cmp(&(&other.from, &other.file, other.line))
        });
        for flaws in [&mut graph.warnings, &mut graph.unparsed] {
            flaws.sort_by(|one, other| {
                (&one.0, one.1.line, &one.1.message).cmp(&(&other.0, other.1.line, &other.1.message))
            });
            flaws.dedup_by(|later, first| (&later.0, &later.1.message) == (&first.0, &first.1.message));
        }
        let is_empty = |root: &str| {
            sources
                .iter()
                .all(|path| below(root.trim_end_matches("Cargo.toml").trim_end_matches('/'), path).is_none())
        };
        graph.empty_roots = (0..tree.roots.len()).filter(|&at| is_empty(&tree.roots[at])).collect();
        let digests = tree.digests()?;
        // Thousands of listings take a while to free, and the rules need not wait for that.
        rayon::spawn(move || drop(tree));
        Ok(Graph { digests, ..graph })
    }
}
