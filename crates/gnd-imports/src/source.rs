//! Source code as a source of facts. It leaves every plan to the evaluator.

use gnd_core::words::{counted, listed, quoted};
use gnd_core::{ErrorCode, Pool, locked};
use gnd_engine::Reason;
use gnd_facts::{Code, FactSource, FactsRead, FactsSpec, Found, Pushdown, ReadLog};
use gnd_sources::store::Store;

use crate::renaming::Renaming;
use crate::{Gaps, Graph, Scanner};

/// The code of one side. The head's is read first, with the same scanner.
pub struct Imports<'a> {
    pub scanner: &'a Scanner,
    pub store: &'a Store,
    pub is_base: bool,
}

impl FactSource for Imports<'_> {
    fn columns(&mut self, _: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        Ok(Some(Code::COLUMNS.map(Into::into).into()))
    }

    fn read(
        &mut self,
        spec: &FactsSpec,
        _: &[&Pushdown],
        pool: &mut Pool,
        log: &mut ReadLog,
    ) -> Result<Option<FactsRead>, Found> {
        let Some(code) = spec.code() else { return Ok(None) };
        let shown = |(path, error): Found| (self.store.shown(&path), error);
        let head = locked(&self.scanner.heads).remove(&spec.id).filter(|_| self.is_base);
        let mut graph = self.scanner.scan(code, self.store, head.as_ref()).map_err(shown)?;
        log.digests.extend(graph.digests.clone());
        // The base's own broken imports are nobody's to mend.
        let is_news = |(_, error): &Found| {
            !self.is_base || ![ErrorCode::ImportsUnresolved, ErrorCode::ImportsUnknown].contains(&error.code)
        };
        let warnings = graph.gaps.messages().into_iter().chain(graph.warnings.iter().cloned());
        log.warnings.extend(warnings.filter(is_news).map(shown));
        if graph.roots.is_empty() {
            return Ok(None);
        }
        head.iter().for_each(|head| graph.adopt_names_of(head, &code.patterns));
        let mut numbers = foldhash::HashMap::default();
        let mut file_number = |path: &std::sync::Arc<str>| {
            *numbers.entry(path.clone()).or_insert_with(|| {
                log.files.push(self.store.shown(path));
                log.files.len() - 1
            })
        };
        let rows = graph.table(spec, pool, &mut file_number);
        let vocabulary = graph.known_names(pool, &mut file_number);
        let renames = match (&head, self.store) {
            (Some(head), Store::Git(revision)) => {
                let moved = revision.renames().map_err(|error| shown((spec.path.clone(), error)))?;
                let renaming = Renaming::of_files(&graph, head, &moved);
                renaming.pairs(&graph).map(|(old, new)| (pool.text(old), pool.text(&new))).collect()
            }
            (Some(_), _) => Default::default(),
            (None, _) => {
                graph.former_names().map(|(former, name)| (pool.text(former), pool.text(name))).collect()
            }
        };
        let read = FactsRead {
            row_count: rows.len(),
            rows,
            names: self.columns(spec)?,
            place: self.store.shown(&spec.path),
            details: details(&graph, self.store),
            gap: gap(&graph.gaps, self.store),
            empty_roots: graph.empty_roots.clone(),
            vocabulary,
            renames,
            ..FactsRead::default()
        };
        locked(&self.scanner.heads).insert(spec.id, graph);
        Ok(Some(read))
    }
}

fn details(graph: &Graph, store: &Store) -> Vec<String> {
    let modules = counted(graph.nodes.len(), "module", "modules");
    let size =
        format!("{modules}, and {} among them", counted(graph.inner_imports().len(), "import", "imports"));
    let computed = graph.computed.first().map(|(file, line)| {
        let imports = counted(graph.computed.len(), "import has", "imports have");
        format!(
            "{imports} a name that is computed at run time, and no edge; the first is at {}:{line}",
            store.shown(file)
        )
    });
    [size].into_iter().chain(computed).collect()
}

fn gap(Gaps { unread, unknown }: &Gaps, store: &Store) -> Option<(Reason, String)> {
    if !unread.is_empty() {
        let verb = if unread.len() == 1 { "does" } else { "do" };
        let files = listed(unread.iter().map(|it| store.shown(&it.path)), "and");
        return Some((Reason::SourceUnparsed, format!("{files} {verb} not parse")));
    }
    let prefixes = listed(unknown.iter().map(|it| quoted(&it.prefix)), "and");
    (!unknown.is_empty())
        .then(|| (Reason::ImportUnresolved, format!("the imports of {prefixes} cannot be followed")))
}
