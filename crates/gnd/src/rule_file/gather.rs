//! Reads any facts of a rule file from one store: tables through their readers, and source code through its scanner.

use gnd_core::Pool;
use gnd_imports::{Graph, Scanner};
use gnd_rules::rule_file::{Code, FactsSpec, Sifted, Vocabulary};
use gnd_sources::store::Store;
use gnd_sources::tables::{Found, Read, Reader};

pub(super) struct Gatherer<'a> {
    pub(super) store: &'a Store,
    pub(super) reader: Reader<'a>,
    pub(super) scanner: &'a Scanner,
}

pub(super) struct Gathered {
    pub(super) read: Read,
    /// For source code.
    pub(super) graph: Option<Graph>,
    /// The columns that a baseline knows its rows by, if it has no key.
    pub(super) known_by: Vec<String>,
}

impl Gatherer<'_> {
    /// `None` if there is no file. Warnings are left with the reader. `shared` has the columns of the other side,
    /// and for a base, `head` is today's graph.
    pub(super) fn gather(
        &mut self,
        spec: &FactsSpec,
        shared: Option<&[String]>,
        head: Option<&Graph>,
        pool: &mut Pool,
    ) -> Result<Option<Gathered>, Found> {
        let Some(code) = &spec.code else {
            let names = spec.digest_view().map(|_| self.reader.names(spec)).transpose()?.flatten();
            let spec = spec.digesting(&names.unwrap_or_default(), shared);
            let known_by = spec.digested_names();
            return Ok(self.reader.read(&spec, pool)?.map(|read| Gathered { read, graph: None, known_by }));
        };
        let (store, reader) = (self.store, &mut self.reader);
        let mut graph =
            self.scanner.scan(code, store, head).map_err(|(path, error)| (store.shown(&path), error))?;
        reader.add_digests(&graph.digests);
        let messages = graph.gaps.messages().into_iter().chain(graph.warnings.iter().cloned());
        reader.warnings.extend(messages.map(|(path, error)| (store.shown(&path), error)));
        head.into_iter().for_each(|head| graph.adopt_names_of(head, &code.patterns));
        let rows = graph.table(spec, pool, |path| {
            reader.files.push(store.shown(path));
            reader.files.len() - 1
        });
        let read = Read {
            sifted: Sifted { rows: rows.len(), ..Sifted::default() },
            rows,
            names: Some(Code::COLUMNS.map(Into::into).into()),
            first_file: store.shown(&spec.path),
            ..Read::default()
        };
        Ok((!graph.roots.is_empty()).then_some(Gathered { read, graph: Some(graph), known_by: Vec::new() }))
    }
}

impl Gathered {
    pub(super) fn vocabulary(&self, pool: &mut Pool) -> Vocabulary {
        let Some(graph) = &self.graph else { return Vocabulary::default() };
        let modules = graph.nodes.iter().map(|node| pool.text(&node.name)).collect();
        Vocabulary { modules, ..graph.vocabulary.clone() }
    }
}
