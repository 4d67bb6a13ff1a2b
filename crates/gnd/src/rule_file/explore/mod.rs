//! `gnd why` and `gnd graph`: the edges of some facts, to look at and not to judge.

mod drawing;
mod why;

use foldhash::HashMap;
use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, ErrorCode, Place, Pool, Value};
use gnd_facts::{FactsSpec, KnownNames, Needs, NodeName, Pattern};
use gnd_report::Report;
use gnd_rules::rule_file::ReadStep;

pub(crate) use self::drawing::{Drawing, DrawingFormat, Sketch};
pub(crate) use self::why::{Chains, Question};
use super::loaded::Loaded;

struct Link {
    ends: [usize; 2],
    /// Its file and line, or nothing for a row of a database.
    place: String,
    /// Empty for `top`, and in a table.
    kind: String,
}

/// Nodes are known by their positions.
#[derive(Default)]
struct NamedGraph {
    nodes: Vec<String>,
    is_inside: Vec<bool>,
    links: Vec<Link>,
    vocabulary: KnownNames,
    separator: Option<&'static str>,
    /// Why it is not whole, if it is not.
    gap: Option<String>,
}

/// The facts of this name or, without one, the only facts that are a graph.
fn chosen<'l>(loaded: &'l Loaded<'_>, name: Option<&str>, report: &mut Report) -> Option<&'l FactsSpec> {
    let file = &loaded.file;
    let has_graph_rules = |spec: &FactsSpec| {
        file.rules
            .iter()
            .any(|rule| rule.facts == spec.id && matches!(rule.pushdown.needs, Needs::Edges { .. }))
    };
    let is_meant = |spec: &&FactsSpec| match name {
        Some(name) => spec.name == name,
        None => spec.code().is_some() || spec.edge.is_some() || has_graph_rules(spec),
    };
    let error = |message: String| Diagnostic::error(ErrorCode::CheckSelection, None, message);
    let error = match (&Vec::from_iter(file.facts.iter().filter(is_meant))[..], name) {
        ([only], _) => return Some(only),
        (_, Some(name)) => error(format!("there are no facts named {}", quoted(name)))
            .suggest(name, file.facts.iter().map(|it| it.name.as_str())),
        ([], None) => {
            error("no facts of the rule file are a graph".into()).help("name a table of edges with --in")
        }
        (several, None) => {
            error(format!("{} are graphs", listed(several.iter().map(|it| quoted(&it.name)), "and")))
                .help("choose one with --in")
        }
    };
    report.issues.extend(loaded.placed([error]));
    None
}

impl NamedGraph {
    fn read(loaded: &Loaded<'_>, spec: &FactsSpec, report: &mut Report) -> Option<Self> {
        let mut names = spec
            .edge
            .clone()
            .map_or(["from", "to"].map(String::from), |ends| ends.map(|it| it.value))
            .to_vec();
        names.extend(spec.code().iter().flat_map(|_| ["external", "kind"]).map(String::from));
        let steps = loaded.file.steps_to([ReadStep::Facts(spec.id)]).ok()?;
        let mut specs = loaded.file.facts.clone();
        specs[spec.id] = spec.showing(&names);
        let mut pool = Pool::default();
        let (mut read, files) = loaded.with_reader(&mut pool, &mut report.issues, |reader| {
            let mut side = reader.follow(specs, &steps, &[]).filter(|side| side.is_read[spec.id])?;
            let fetched = reader.sources.databases.rows(&side.specs[spec.id], None, reader.pool);
            let fetched = reader.issues.take(fetched.map_err(|found| loaded.failure(spec, found)))?;
            let mut read = std::mem::take(&mut side.reads[spec.id]);
            read.rows = fetched.map_or(read.rows, |fetched| fetched.rows);
            Some((read, std::mem::take(&mut reader.sources.log.files)))
        })?;
        let mut graph = Self {
            separator: spec.code().map(|code| code.language.separator),
            gap: read.gap.take().map(|it| it.1),
            ..Self::default()
        };
        let mut positions = HashMap::<Value, usize>::default();
        let mut position = |graph: &mut Self, node: Value, is_inside: bool| {
            *positions.entry(node).or_insert_with(|| {
                graph.nodes.push(pool.spelling(node).into());
                graph.is_inside.push(is_inside);
                graph.nodes.len() - 1
            })
        };
        read.vocabulary.modules.iter().for_each(|&(module, _)| _ = position(&mut graph, module, true));
        let rows = &read.rows;
        for row in (0..rows.len()).filter(|&row| rows.row(row).take(2).all(|end| end != Value::NULL)) {
            let detail = |column: usize| spec.code().map(|_| rows.cell(row, column));
            let ends = [
                position(&mut graph, rows.cell(row, 0), true),
                position(&mut graph, rows.cell(row, 1), detail(2) != Some(Value::TRUE)),
            ];
            let place =
                Place::from_value(rows.cell(row, rows.width() - 1)).filter(|_| spec.database().is_none());
            let place =
                place.map(|place| format!("{}:{}", files[place.file], place.line)).unwrap_or_default();
            let kind = detail(3)
                .map(|kind| pool.spelling(kind))
                .filter(|kind| kind != "top")
                .unwrap_or_default()
                .into();
            graph.links.push(Link { ends, place, kind });
        }
        Some(Self { vocabulary: read.vocabulary, ..graph })
    }

    fn names(&self, node: usize) -> Vec<NodeName<'_>> {
        self.vocabulary.names(&self.nodes[node], self.separator)
    }

    /// For each node that a pattern matches, the name that it is merged into. A pattern must match some.
    fn matching(&self, text: &str, loaded: &Loaded<'_>, report: &mut Report) -> Option<Vec<Option<&str>>> {
        let pattern = Pattern::new(text, self.separator);
        let names = Vec::from_iter((0..self.nodes.len()).map(|node| self.names(node)));
        let merged = Vec::from_iter(names.iter().map(|names| {
            let matches = names.iter().filter_map(|name| Some((name, pattern.matched(name)?)));
            matches
                .min_by_key(|(name, depth)| name.depth() - depth)
                .map(|(name, depth)| pattern.merged(name, depth))
        }));
        if merged.iter().all(Option::is_none) {
            let help =
                pattern.nearest(names.iter().flatten()).unwrap_or("`gnd facts NAME` lists the edges".into());
            let error =
                Diagnostic::error(ErrorCode::RulesPattern, None, format!("{} matches no node", quoted(text)));
            report.issues.extend(loaded.placed([error.help(help)]));
            return None;
        }
        Some(merged)
    }
}
