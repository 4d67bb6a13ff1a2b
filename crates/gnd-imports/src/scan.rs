//! What the scanners of all languages share: the files, parsing them in parallel, and gathering the graph.

use std::any::Any;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, locked};
use gnd_facts::{Code, SourceError};
use gnd_sources::code::{self, FileTree, Lexer};
use gnd_sources::store::path::{ancestors, below, extension, split};
use rayon::prelude::*;

use crate::moved_roots::MovedRoots;
use crate::{Dependency, Edge, Graph, ImportKind, ModuleNode, Unread, roots};

/// What was parsed, by the language and a file's extension and digest.
pub(crate) type Cache = Mutex<HashMap<(&'static str, String, String), Arc<dyn Any + Send + Sync>>>;

pub(crate) struct CodeScan<'c> {
    pub(crate) tree: Arc<FileTree>,
    pub(crate) code: &'c Code,
    /// The scanned paths, each with the positions of the written ones that name it.
    pub(crate) roots: BTreeMap<String, Vec<usize>>,
    pub(crate) moved: MovedRoots,
    /// The rule file's folder as it is on disk today, even while a base is scanned.
    pub(crate) head_folder: &'c Path,
    pub(crate) graph: Graph,
    /// For a base, today's graph.
    pub(crate) head: Option<&'c Graph>,
    cache: &'c Cache,
    /// The scanned paths that hold a source file, parsed or not.
    filled_roots: BTreeSet<String>,
    /// What has been named in a warning for finding nothing.
    missed: HashSet<String>,
}

/// A module that imports are written in.
pub(crate) struct Importer {
    name: Arc<str>,
    pub(crate) file: Arc<str>,
}

/// What an edge says of its import, beside its two ends.
#[derive(Clone, Copy)]
pub(crate) struct Import<'i> {
    pub(crate) specifier: &'i str,
    pub(crate) kind: ImportKind,
    pub(crate) line: u32,
    pub(crate) dependency: Option<Dependency>,
}

/// Where an import leads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    /// Into the scanned code, though the file there may be excluded or generated.
    Inside(String),
    Outside(String),
    /// Into the scanned code, where there is no such thing and none is expected.
    Missing {
        name: String,
        written: String,
    },
}

pub(crate) fn unparsed(line: u32, cause: impl std::fmt::Display) -> SourceError {
    let message = format!("this file does not parse, so its imports are unknown: {cause}");
    SourceError::new(ErrorCode::ImportsUnparsed, message, "mend it").at(line)
}

pub(crate) fn utf8<'b>(bytes: &'b [u8], cause: &str) -> Result<Cow<'b, str>, SourceError> {
    code::utf8(bytes, cause).map_err(|it| unparsed(it.line, it.cause))
}

pub(crate) fn refuse_too_deep(text: &str, lexer: Lexer, has_generics: bool) -> Result<(), SourceError> {
    code::refuse_too_deep(text, lexer, has_generics).map_err(|it| unparsed(it.line, it.cause))
}

impl<'c> CodeScan<'c> {
    pub(crate) fn new(
        tree: Arc<FileTree>,
        code: &'c Code,
        moved: MovedRoots,
        head_folder: &'c Path,
        cache: &'c Cache,
    ) -> Self {
        let mut roots = BTreeMap::<String, Vec<usize>>::new();
        for (at, pattern) in tree.roots.iter().enumerate() {
            for path in roots::matching(&tree, pattern) {
                // A manifest stands for its folder.
                let is_a_manifest =
                    code.language.manifests.contains(&split(&path).1) && !path.ends_with(".py");
                let path = if is_a_manifest { split(&path).0.into() } else { path };
                let is_new = moved.0.iter().any(|(_, new)| *new == path);
                let is_repeated =
                    ancestors(&path).skip(1).any(|outer| roots.get(outer).is_some_and(|it| it.contains(&at)));
                if !is_new && !is_repeated {
                    roots.entry(path).or_default().push(at);
                }
            }
        }
        moved.0.iter().for_each(|(old, _)| _ = roots.entry(old.clone()).or_default());
        let graph = Graph { separator: code.language.separator, ..Graph::default() };
        let filled_roots = BTreeSet::new();
        Self {
            tree,
            code,
            roots,
            moved,
            head_folder,
            graph,
            head: None,
            cache,
            filled_roots,
            missed: HashSet::default(),
        }
    }

    /// The scanned paths that are `path` or hold it, from the nearest.
    pub(crate) fn roots_above<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> {
        ancestors(path).filter(|outer| self.roots.contains_key(*outer))
    }

    pub(crate) fn is_scanned(&self, path: &str) -> bool {
        self.roots_above(path).next().is_some()
    }

    /// The sorted files at or under `root`, also behind each link to a folder that `is_followed`.
    pub(crate) fn files_under(&self, root: &str, is_followed: impl Fn(&str) -> bool) -> Vec<String> {
        roots::files_under(&self.tree, root, |link| !self.is_excluded(link) && is_followed(link))
    }

    /// Whether a glob named this scanned path, and no path of its own.
    pub(crate) fn is_globbed(&self, root: &str) -> bool {
        let today = self.moved.in_head(root);
        self.tree.roots.iter().all(|written| written != today.as_deref().unwrap_or(root))
    }

    /// A glob may start from the rule file's folder, or from a scanned path.
    pub(crate) fn is_excluded(&self, path: &str) -> bool {
        let exclude = &self.code.exclude;
        let is_named = |path: &str| exclude.is_match(self.tree.relative(path));
        let is_named_today = || self.moved.in_head(path).is_some_and(|today| is_named(&today));
        let mut within_roots = self.roots_above(path).filter_map(|root| below(root, path));
        !exclude.is_empty()
            && (is_named(path) || is_named_today() || within_roots.any(|it| exclude.is_match(it)))
    }

    /// Whether the project says that such a file is generated, and so may well be absent.
    pub(crate) fn is_generated(&self, path: &str) -> bool {
        self.is_excluded(path) || self.tree.would_ignore(path)
    }

    /// Whether it has no extension, and a first line that gives it to one of `interpreters`.
    pub(crate) fn is_run_by(&self, path: &str, interpreters: &[&str]) -> bool {
        let line = if split(path).1.contains('.') { String::new() } else { self.tree.first_line(path) };
        let mut programs =
            line.split([' ', '/']).map(|word| word.trim_end_matches(|c: char| !c.is_alphabetic()));
        line.starts_with("#!") && programs.any(|program| interpreters.contains(&program))
    }

    /// For each file, what `parse` makes of its extension and bytes. One that does not parse is noted.
    pub(crate) fn parse_all<T: Send + Sync + 'static>(
        &mut self,
        files: &[&str],
        parse: impl Fn(&str, &[u8]) -> Result<T, SourceError> + Sync,
    ) -> Vec<Option<Arc<T>>> {
        let one = |path: &&str| {
            let extension = split(path).1.split_once('.').unwrap_or_default().1;
            let key = |digest| (self.code.language.key, extension.to_owned(), digest);
            let known =
                |key: &_| locked(self.cache).get(key).and_then(|parsed| parsed.downcast_ref().cloned());
            if let Some(parsed) =
                self.head.and_then(|head| known(&key(self.tree.inherited_digest(path, &head.digests)?)))
            {
                return parsed;
            }
            let (bytes, digest) = self.tree.read(path)?;
            if digest.is_empty() {
                return parse(extension, &bytes).map(Arc::new);
            }
            let key = key(digest);
            known(&key).unwrap_or_else(|| {
                let parsed = parse(extension, &bytes).map(Arc::new);
                locked(self.cache).insert(key, Arc::new(parsed.clone()));
                parsed
            })
        };
        let parsed: Vec<Result<Arc<T>, SourceError>> = files.par_iter().with_max_len(4).map(one).collect();
        let note = |(parsed, path): (Result<Arc<T>, SourceError>, &&str)| {
            self.fill_roots(path);
            parsed.map_err(|error| self.refuse(path, error)).ok()
        };
        parsed.into_iter().zip(files).map(note).collect()
    }

    fn fill_roots(&mut self, source: &str) {
        let empty = self.roots_above(source).filter(|root| !self.filled_roots.contains(*root));
        let empty: Vec<String> = empty.map(Into::into).collect();
        self.filled_roots.extend(empty);
    }

    fn note_unread(&mut self, path: &str, error: SourceError, exclusion: Option<String>) {
        self.fill_roots(path);
        self.graph.gaps.unread.push(Unread { path: self.tree.relative(path), error, exclusion });
    }

    /// Notes a source file whose imports are unknown.
    pub(crate) fn refuse(&mut self, path: &str, error: SourceError) {
        let literal = self.tree.relative(path).replace(['[', ']', '{', '}', '*', '\\'], "?");
        self.note_unread(path, error, Some(format!("/{literal}")));
    }

    /// Notes a configuration without which the graph is not whole.
    pub(crate) fn fail(&mut self, path: &str, error: SourceError) {
        self.note_unread(path, error, None);
    }

    /// Notes a source file in a dialect that no parser here reads.
    pub(crate) fn refuse_dialect(&mut self, path: &str) {
        let extension = extension(path);
        let error = unparsed(1, format!("gnd cannot read `.{extension}` files"));
        let error = SourceError { help: "port it".into(), line: None, ..error };
        self.note_unread(path, error, Some(format!("*.{extension}")));
    }

    pub(crate) fn importer(&self, name: &str, path: &str) -> Importer {
        Importer { name: name.into(), file: self.tree.relative(path).into() }
    }

    pub(crate) fn node(&mut self, name: &str, path: &str, within_file: &str) -> Importer {
        let importer = self.importer(name, path);
        let node = ModuleNode {
            name: name.into(),
            file: importer.file.clone(),
            first_file: None,
            within_file: within_file.into(),
        };
        self.graph.nodes.push(node);
        importer
    }

    /// Lets patterns match the node `name` by `spelling` too.
    pub(crate) fn also_spelt(&mut self, name: &str, spelling: String) {
        if spelling != name {
            let known = self.graph.vocabulary.spellings.entry(name.into()).or_default();
            known.extend((!known.contains(&spelling)).then_some(spelling));
        }
    }

    /// Notes an import whose name is known only at run time.
    pub(crate) fn computed(&mut self, importer: &Importer, line: u32) {
        self.graph.computed.push((importer.file.clone(), line));
    }

    /// Warns of the first import of `name`, which is not there.
    pub(crate) fn warn_of_missing(&mut self, importer: &Importer, name: &str, written: &str, line: u32) {
        if self.missed.insert(name.into()) {
            let message = format!("{} points into the scanned code, and finds nothing", quoted(written));
            let help = "correct it or, if the file is generated, list that in `exclude`";
            let error = SourceError::new(ErrorCode::ImportsUnresolved, message, help).at(line);
            self.graph.warnings.push((importer.file.to_string(), error));
        }
    }

    /// The `dependency` of `written` counts only if the import leads outside.
    pub(crate) fn import(&mut self, importer: &Importer, target: Target, written: Import<'_>) {
        let Import { specifier, kind, line, dependency } = written;
        let (to, is_external, dependency) = match target {
            Target::Inside(name) => (name, false, None),
            Target::Outside(name) => (name, true, dependency),
            Target::Missing { name, written } => {
                self.warn_of_missing(importer, &name, &written, line);
                (name, false, Some(Dependency::Missing))
            }
        };
        let from = importer.name.clone();
        let file = importer.file.clone();
        self.graph.edges.push(Edge {
            from,
            to,
            kind,
            is_external,
            file,
            line,
            specifier: specifier.into(),
            dependency,
        });
    }

    pub(crate) fn finish(self) -> Result<Graph, (String, SourceError)> {
        let Self { tree, mut graph, roots, filled_roots, moved, code, .. } = self;
        graph.put_in_order(code.has_each_specifier);
        let filled: BTreeSet<&usize> = filled_roots.iter().flat_map(|root| &roots[root]).collect();
        graph.empty_roots = (0..tree.roots.len()).filter(|at| !filled.contains(at)).collect();
        graph.roots = filled_roots.iter().map(|root| tree.relative(root)).collect();
        graph.moved_roots =
            moved.0.iter().map(|(old, new)| (tree.relative(old), tree.relative(new))).collect();
        graph.digests = tree.digests()?;
        // Thousands of listings take a while to free, and the rules need not wait for that.
        rayon::spawn(move || drop(tree));
        Ok(graph)
    }
}
