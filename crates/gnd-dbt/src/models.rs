//! The models, seeds, snapshots and sources, as facts.

use foldhash::HashMap;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Issues};
use gnd_facts::{FactsSpec, ImportedModel, SourceError};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::manifest::{Manifest, Resource, printed};
use crate::project::DbtProject;

pub(crate) struct Models<'m> {
    pub(crate) all: Vec<ImportedModel>,
    /// By dbt's id.
    pub(crate) positions: HashMap<&'m str, usize>,
}

/// What stands under `meta: { gnd: … }`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GndMeta {
    key: Option<Columns>,
    pub(crate) min_subjects: Option<u64>,
    max_shrink: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Columns {
    One(String),
    Several(Vec<String>),
}

impl GndMeta {
    pub(crate) fn of(node: &Resource, project: &DbtProject<'_>, manifest: &Manifest) -> Result<Self, Issues> {
        let places = [&node.source_meta, &node.meta, &node.config["meta"]];
        let mut merged = serde_json::Map::new();
        let mut are_maps = true;
        for settings in places.into_iter().filter_map(|meta| meta.get("gnd")) {
            are_maps &= settings.is_object();
            merged.extend(settings.as_object().cloned().unwrap_or_default());
        }
        let meta = Self::deserialize(Json::Object(merged)).ok();
        meta.filter(|it| are_maps && it.max_shrink.is_some() == it.max_shrink().is_some()).ok_or_else(|| {
            let message =
                format!("the `meta.gnd` of {} has an unknown key, or a wrong value", quoted(&node.name));
            let help = "it takes `key: [a, b]`, `min_subjects: 0` and `max_shrink: 50%`";
            let path = project.path(manifest.package(&node.package_name), &node.original_file_path);
            SourceError::new(ErrorCode::DbtManifest, message, help)
                .into_issue(&path.display().to_string(), "$.dbt")
                .into()
        })
    }

    pub(crate) fn key(&self) -> Option<Vec<String>> {
        self.key.as_ref().map(|columns| match columns {
            Columns::One(name) => vec![name.clone()],
            Columns::Several(names) => names.clone(),
        })
    }

    fn max_shrink(&self) -> Option<f64> {
        FactsSpec::percent(self.max_shrink.as_ref()?)
    }
}

/// What can stand after `FROM`. `None` for an ephemeral model that was not compiled.
pub(crate) fn relation(node: &Resource) -> Option<String> {
    match node.config["materialized"] == "ephemeral" {
        true => node.compiled().map(|sql| format!("({sql}\n) gnd_ephemeral")),
        false => node.relation_name.clone(),
    }
}

fn name(node: &Resource) -> String {
    match (&node.source_name, printed(&node.version).filter(|_| !node.version.is_null())) {
        (Some(source), _) => format!("{source}.{}", node.name),
        (None, Some(version)) => format!("{}_v{version}", node.name),
        (None, None) => node.name.clone(),
    }
}

/// dbt infers one from tests, which may be on expressions, and lists it in no fixed order.
fn primary_key(node: &Resource) -> Vec<String> {
    let mut key =
        Vec::from_iter(node.primary_key.iter().map(|name| name.trim_matches(['"', '`']).to_owned()));
    key.sort();
    if key.iter().any(|name| name.contains(['(', '|', ':', '+', '\''])) { Vec::new() } else { key }
}

impl<'m> Models<'m> {
    pub(crate) fn new(project: &DbtProject<'_>, manifest: &'m Manifest) -> Result<Self, Issues> {
        let is_a_table = |node: &&Resource| {
            ["model", "seed", "snapshot", "source"].contains(&node.resource_type.as_str())
                && node.is_enabled()
        };
        let nodes =
            Vec::from_iter(manifest.nodes.values().chain(manifest.sources.values()).filter(is_a_table));
        let positions = HashMap::from_iter(nodes.iter().map(|node| node.unique_id.as_str()).zip(0..));
        let mut uses = HashMap::<String, usize>::default();
        nodes.iter().for_each(|node| *uses.entry(name(node)).or_default() += 1);
        let model = |node: &&Resource| {
            let meta = GndMeta::of(node, project, manifest)?;
            let package = manifest.package(&node.package_name).filter(|_| uses[&name(node)] > 1);
            let is_versioned = !node.version.is_null();
            Ok(ImportedModel {
                name: package.map_or_else(|| name(node), |package| format!("{package}.{}", name(node))),
                family: is_versioned.then(|| node.name.clone()),
                is_latest: is_versioned && printed(&node.version) == printed(&node.latest_version),
                relation: relation(node),
                key: meta.key().unwrap_or_else(|| primary_key(node)),
                max_shrink: meta.max_shrink(),
                parents: node
                    .depends_on
                    .nodes
                    .iter()
                    .filter_map(|id| positions.get(id.as_str()).copied())
                    .collect(),
                tags: node.tags.clone(),
            })
        };
        Ok(Self { all: nodes.iter().map(model).collect::<Result<_, Issues>>()?, positions })
    }
}
