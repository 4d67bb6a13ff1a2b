//! As much of `manifest.json` as gnd reads. dbt 1.7 writes version 11, and later ones, dbt 2 too, write 12.

use std::collections::BTreeMap;

use gnd_core::{ErrorCode, Issues};
use gnd_document::read_source;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use crate::project::DbtProject;

const VERSIONS: [&str; 2] = ["v11", "v12"];

/// Writers differ in what they leave out, and what they write as null.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

#[derive(Deserialize)]
pub(crate) struct Manifest {
    pub(crate) metadata: Metadata,
    pub(crate) nodes: BTreeMap<String, Resource>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) sources: BTreeMap<String, Resource>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) macros: BTreeMap<String, Macro>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) disabled: BTreeMap<String, Vec<Resource>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Metadata {
    dbt_schema_version: String,
    pub(crate) generated_at: Option<String>,
    project_name: Option<String>,
    pub(crate) dbt_version: Option<String>,
    pub(crate) invocation_id: Option<String>,
    pub(crate) adapter_type: Option<String>,
}

/// A model, a seed, a snapshot, a source or a test.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Resource {
    pub(crate) unique_id: String,
    pub(crate) resource_type: String,
    pub(crate) name: String,
    pub(crate) package_name: String,
    pub(crate) original_file_path: String,
    pub(crate) source_name: Option<String>,
    pub(crate) schema: Option<String>,
    pub(crate) relation_name: Option<String>,

    pub(crate) version: Json,
    pub(crate) latest_version: Json,
    pub(crate) checksum: Json,
    pub(crate) raw_code: Option<String>,
    pub(crate) compiled_code: Option<String>,
    pub(crate) config: Json,
    pub(crate) meta: Json,
    pub(crate) source_meta: Json,
    #[serde(deserialize_with = "or_default")]
    pub(crate) tags: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) primary_key: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) depends_on: Dependencies,
    pub(crate) attached_node: Option<String>,
    pub(crate) column_name: Option<String>,
    /// `None` for a singular test.
    pub(crate) test_metadata: Option<GenericTest>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Dependencies {
    #[serde(deserialize_with = "or_default")]
    pub(crate) nodes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct GenericTest {
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    #[serde(deserialize_with = "or_default")]
    kwargs: BTreeMap<String, Json>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Macro {
    pub(crate) name: String,
    pub(crate) package_name: String,
    pub(crate) original_file_path: String,
    pub(crate) macro_sql: String,
}

impl GenericTest {
    /// As YAML names it.
    pub(crate) fn full_name(&self) -> String {
        self.namespace.as_ref().map_or(self.name.clone(), |package| format!("{package}.{}", self.name))
    }

    /// dbt 2 may keep them under `arguments`.
    pub(crate) fn arguments(&self) -> BTreeMap<&str, &Json> {
        let nested = self.kwargs.get("arguments").and_then(Json::as_object);
        let own = self.kwargs.iter().filter(|(name, _)| nested.is_none() || *name != "arguments");
        own.chain(nested.into_iter().flatten()).map(|(name, value)| (name.as_str(), value)).collect()
    }
}

/// A scalar as Jinja prints it.
pub(crate) fn printed(value: &Json) -> Option<String> {
    Some(match value {
        Json::String(text) => text.clone(),
        Json::Number(number) => number.to_string(),
        Json::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Json::Null => "None".into(),
        _ => return None,
    })
}

impl Resource {
    /// One of its `config` that is not null or empty.
    pub(crate) fn setting(&self, name: &str) -> Option<String> {
        printed(self.config.get(name).filter(|value| !value.is_null())?)
            .filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.config["enabled"] != false
    }

    pub(crate) fn compiled(&self) -> Option<&str> {
        self.compiled_code.as_deref().map(str::trim).filter(|sql| !sql.is_empty())
    }
}

impl Manifest {
    pub(crate) fn read(project: &DbtProject<'_>) -> Result<Self, Issues> {
        #[derive(Deserialize)]
        struct Header {
            metadata: Metadata,
        }
        let refuse = |line, message: String| project.needs_dbt(&project.manifest, line, message);
        if !project.manifest.exists() {
            return Err(refuse(None, "dbt has written no manifest here".into()));
        }
        let source = read_source(&project.manifest, project.limits).map_err(|mut issues| {
            let unreadable = issues.errors.iter_mut().filter(|issue| issue.code != ErrorCode::InputTooLarge);
            unreadable.for_each(|issue| issue.help = Some(format!("run {}", project.command())));
            issues
        })?;
        // serde would quote the value.
        let damaged = |error: serde_json::Error| {
            refuse(
                Some(error.line() as u32),
                format!("this is no whole manifest (at column {})", error.column()),
            )
        };
        let Header { metadata } = serde_json::from_str(source.text()).map_err(damaged)?;
        let version = metadata.dbt_schema_version.trim_end_matches(".json");
        if !VERSIONS.iter().any(|known| version.ends_with(&format!("/manifest/{known}"))) {
            let version = version.rsplit('/').next().unwrap_or_default();
            let message = format!(
                "the manifest has the version `{version}`, and gnd reads v11 and v12, which dbt writes from 1.7 on"
            );
            return Err(refuse(None, message));
        }
        serde_json::from_str(source.text()).map_err(damaged)
    }

    /// `None` for the project itself.
    pub(crate) fn package<'a>(&self, name: &'a str) -> Option<&'a str> {
        Some(name).filter(|name| self.metadata.project_name.as_ref().is_some_and(|own| own != name))
    }

    pub(crate) fn resource(&self, id: &str) -> Option<&Resource> {
        self.nodes.get(id).or_else(|| self.sources.get(id))
    }

    pub(crate) fn tests(&self) -> impl Iterator<Item = &Resource> {
        self.nodes.values().filter(|node| node.resource_type == "test" && node.is_enabled())
    }

    /// What a generic test is on.
    pub(crate) fn tested(&self, test: &Resource) -> Option<&Resource> {
        let call = test.test_metadata.as_ref()?.arguments().get("model").and_then(|it| it.as_str());
        let words = Vec::from_iter(call.unwrap_or_default().split(['\'', '"']).skip(1).step_by(2));
        let mut read = test.depends_on.nodes.iter().filter_map(|id| self.resource(id));
        let is_called = |node: &&Resource| {
            words.last() == Some(&node.name.as_str())
                && node.source_name.as_ref().is_none_or(|it| words[0] == it)
        };
        let attached = test.attached_node.as_ref().and_then(|id| self.resource(id));
        attached.or_else(|| read.clone().find(is_called)).or_else(|| read.next_back())
    }

    /// Whether a package other than `owner` has a macro of this name, for any adapter.
    pub(crate) fn overrides(&self, name: &str, owner: &str) -> bool {
        let is_it =
            |own: &str| own.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with("__"));
        let adapter = format!("dbt_{}", self.metadata.adapter_type.as_deref().unwrap_or_default());
        // An adapter's own macro only says the same in its dialect.
        self.macros
            .values()
            .any(|it| is_it(&it.name) && ![owner, &adapter].contains(&it.package_name.as_str()))
    }
}
