//! The generic tests as the YAML files have them. The manifest knows neither their lines nor a checksum of those files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use gnd_document::{Literal, Node};
use serde_json::Value as Json;

use crate::manifest::{Manifest, Resource, printed};
use crate::project::DbtProject;
use crate::settings::{YamlFile, has_jinja};

/// What a test may set beside its arguments, and that decides its verdict.
const SETTINGS: [&str; 7] = ["where", "severity", "error_if", "warn_if", "fail_calc", "limit", "enabled"];

/// One item under `tests` or `data_tests`.
struct Entry {
    line: u32,
    column: Option<String>,
    macro_name: String,
    /// Its arguments and settings.
    values: Vec<(String, Json)>,
}

/// By the name of the model or table that they are on.
type Entries = HashMap<String, Vec<Entry>>;

#[derive(Default)]
pub(crate) struct Properties {
    /// By the id of a test.
    lines: HashMap<String, u32>,
    /// For each file that was read, the first line with a test that the manifest does not have like that.
    unknown: HashMap<PathBuf, Option<u32>>,
}

/// Null for a map, and for what dbt's older YAML may read otherwise, such as `010` and `12:30`.
fn json(file: &YamlFile, node: Node<'_>) -> Json {
    match node.literal() {
        Some(Literal::Boolean(truth)) => (*truth).into(),
        Some(Literal::Integer(number) | Literal::Float(number)) => Some(number.to_string())
            .filter(|plain| file.written.get(node.span().start..node.span().end) == Some(plain))
            .into(),
        Some(Literal::Text(text))
            if text.starts_with(|c: char| c.is_ascii_digit()) && text.contains([':', '_']) =>
        {
            Json::Null
        }
        Some(Literal::Text(text)) => text.as_ref().into(),
        None => node.items().map_or(Json::Null, |items| items.map(|item| json(file, item)).collect()),
    }
}

/// Where gnd cannot tell, they are taken to agree.
fn agrees(written: &Json, known: &Json) -> bool {
    match (written, known.as_array()) {
        (Json::Null, _) => true,
        (Json::Array(items), Some(known)) => {
            items.len() == known.len() && items.iter().zip(known).all(|(a, b)| agrees(a, b))
        }
        (Json::String(text), _) if has_jinja(text) && !known.as_str().is_some_and(has_jinja) => true,
        (Json::String(text), _) if known.as_f64().is_some_and(|it| text.parse() == Ok(it)) => true,
        (Json::String(text), _) if known.is_boolean() => {
            ["yes", "on", "true"].contains(&&*text.to_lowercase()) == *known
        }
        _ => printed(written) == printed(known),
    }
}

impl Entry {
    fn new(file: &YamlFile, item: Node<'_>, column: Option<&str>) -> Option<Self> {
        let (macro_name, body) = match item.get("test_name").unwrap_or(item).text() {
            Some(name) => (name, item),
            None => item.entries()?.next().map(|(name, body)| (name.as_str(), body))?,
        };
        let maps = [Some(body), body.get("arguments"), body.get("config")].into_iter().flatten();
        let values = maps
            .filter_map(Node::entries)
            .flatten()
            .map(|(name, value)| (name.value.clone(), json(file, value)));
        Some(Self {
            line: file.line_of(item),
            column: column.map(Into::into),
            macro_name: macro_name.into(),
            values: values.collect(),
        })
    }

    /// `None` if it cannot be that test. Otherwise, whether all its values are the test's.
    fn is(&self, test: &Resource) -> Option<bool> {
        let generic = test.test_metadata.as_ref().filter(|it| it.full_name() == self.macro_name)?;
        let column = test.column_name.as_deref().map(|name| name.trim_matches(['"', '`']));
        if self.column.as_deref().is_some_and(|own| column != Some(own.trim_matches(['"', '`']))) {
            return None;
        }
        let arguments = generic.arguments();
        let is_known = |(name, value): &(String, Json)| match (name.as_str(), arguments.get(name.as_str())) {
            ("column_name", _) if self.column.is_some() => true,
            (_, Some(known)) => agrees(value, known),
            ("name", _) => agrees(value, &test.name.as_str().into()),
            ("severity", _) => {
                let lowered = |text: Option<String>| Json::from(text.map(|text| text.to_lowercase()));
                agrees(&lowered(printed(value)), &lowered(test.setting(name)))
            }
            _ => !SETTINGS.contains(&name.as_str()) || agrees(value, &test.config[name]),
        };
        // dbt repeats a test's own settings in its code.
        let is_set = |name: &&str| {
            ["(", ","]
                .iter()
                .any(|mark| test.raw_code.iter().any(|code| code.contains(&format!("{mark}{name}="))))
        };
        let given = arguments.keys().copied().filter(|name| !["model", "column_name"].contains(name));
        let has = |name: &str| self.values.iter().any(|(own, _)| own == name);
        Some(self.values.iter().all(is_known) && SETTINGS.into_iter().filter(is_set).chain(given).all(has))
    }
}

fn collect(file: &YamlFile, node: Node<'_>, table: &str, column: Option<&str>, found: &mut Entries) {
    for (key, list) in node.entries().into_iter().flatten() {
        for item in list.items().into_iter().flatten() {
            let name = item.get("name").and_then(Node::text);
            match key.as_str() {
                "tests" | "data_tests" if !table.is_empty() => {
                    found.entry(table.into()).or_default().extend(Entry::new(file, item, column))
                }
                "models" | "seeds" | "snapshots" | "tables" => {
                    collect(file, item, name.unwrap_or_default(), None, found)
                }
                "columns" => collect(file, item, table, name, found),
                "sources" | "versions" => collect(file, item, table, None, found),
                _ => {}
            }
        }
    }
}

/// `None` if gnd cannot parse the file. dbt's parser is more lenient.
fn entries(path: &Path, project: &DbtProject<'_>) -> Option<Entries> {
    let file = YamlFile::read(path, project.limits).ok()?;
    let mut found = Entries::default();
    collect(&file, file.tree.root(), "", None, &mut found);
    Some(found)
}

impl Properties {
    pub(crate) fn read(project: &DbtProject<'_>, manifest: &Manifest) -> Self {
        let mut files = BTreeMap::<PathBuf, Vec<&Resource>>::new();
        for test in manifest.nodes.values().chain(manifest.disabled.values().flatten()) {
            if test.test_metadata.is_some() {
                let path = project.path(manifest.package(&test.package_name), &test.original_file_path);
                files.entry(path).or_default().push(test);
            }
        }
        let mut properties = Self::default();
        for (path, tests) in files {
            let Some(entries) = entries(&path, project) else { continue };
            let mut unknown = BTreeSet::from_iter(entries.values().flatten().map(|entry| entry.line));
            for test in tests {
                // A disabled test may be on a model that is not there.
                let tables = manifest
                    .tested(test)
                    .map_or_else(|| entries.values().collect(), |it| Vec::from_iter(entries.get(&it.name)));
                let candidates =
                    tables.into_iter().flatten().filter_map(|entry| Some((entry.is(test)?, entry)));
                let candidates = Vec::from_iter(candidates);
                candidates.iter().filter(|it| it.0).for_each(|(_, entry)| _ = unknown.remove(&entry.line));
                let best = candidates
                    .iter()
                    .rev()
                    .max_by_key(|(agrees, entry)| (*agrees, entry.values.len(), entry.column.is_some()));
                properties.lines.extend(best.map(|(_, entry)| (test.unique_id.clone(), entry.line)));
            }
            properties.unknown.insert(path, unknown.first().copied());
        }
        properties
    }

    pub(crate) fn line_of(&self, test: &Resource) -> u32 {
        self.lines.get(&test.unique_id).copied().unwrap_or(1)
    }

    /// The first line of a file that has a test which the manifest lacks, or has otherwise.
    pub(crate) fn unknown_test(&self, path: &Path, project: &DbtProject<'_>) -> Option<u32> {
        self.unknown.get(path).copied().unwrap_or_else(|| match entries(path, project) {
            Some(entries) => entries.values().flatten().map(|entry| entry.line).min(),
            // Nothing shows that its tests are the same.
            None => Some(1),
        })
    }
}
