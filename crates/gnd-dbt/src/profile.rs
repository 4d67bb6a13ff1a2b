//! `profiles.yml`: the address of the target's database.

use std::path::PathBuf;

use gnd_core::words::{quoted, suggestion};
use gnd_core::{ErrorCode, Issues};
use gnd_document::Node;
use gnd_facts::{SourceError, identifier};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::manifest::Manifest;
use crate::project::{DbtProject, variable};
use crate::settings::YamlFile;

const FILE: &str = "profiles.yml";
const THROUGH_ADBC: &str = "connect through its ADBC driver, with `dbt: { project: ., adbc: $URI }`";
/// For a warehouse whose profile is not at hand.
const USUAL_THREADS: usize = 4;

pub(crate) struct Target {
    /// Its key in a rule file.
    pub(crate) engine: &'static str,
    pub(crate) address: String,
    pub(crate) setup: Vec<String>,
    pub(crate) threads: usize,
    /// That of a database which is one.
    pub(crate) file: Option<PathBuf>,
}

impl Target {
    pub(crate) fn driven(uri: &str, threads: usize) -> Self {
        Self { engine: "adbc", address: uri.into(), setup: Vec::new(), threads, file: None }
    }
}

/// One of the `outputs` of a profile.
struct Output<'a> {
    file: &'a YamlFile,
    node: Node<'a>,
    name: String,
    /// The target that dbt takes if none is named.
    default: Option<String>,
}

fn profiles(project: &DbtProject<'_>) -> Result<YamlFile, Issues> {
    let beside = Some(project.folder.join(FILE)).filter(|path| path.exists());
    let at_home = || std::env::home_dir().unwrap_or_default().join(".dbt").join(FILE);
    let path = variable("PROFILES_DIR")
        .map(|folder| PathBuf::from(folder).join(FILE))
        .or(beside)
        .unwrap_or_else(at_home);
    if !path.exists() {
        let help = "put it in the project or in ~/.dbt, or set DBT_PROFILES_DIR";
        let error = SourceError::new(ErrorCode::DbtProfile, "there is no such file", help);
        return Err(error.into_issue(&path.display().to_string(), "$.dbt").into());
    }
    YamlFile::read(&path, project.limits)
}

fn named<'a>(file: &YamlFile, map: Node<'a>, what: &str, name: &str) -> Result<Node<'a>, Issues> {
    map.get(name).ok_or_else(|| {
        let known = map.entries().into_iter().flatten().map(|(name, _)| name.as_str());
        file.error(map, format!("there is no {what} {}", quoted(name)), suggestion(name, known))
    })
}

pub(crate) fn target(project: &DbtProject<'_>, manifest: &Manifest) -> Result<Target, Issues> {
    let file = profiles(project);
    let output = file.as_ref().map_err(Clone::clone).and_then(|file| Output::of(file, project));
    if let Some(uri) = &project.settings.adbc {
        return Ok(Target::driven(uri, output.and_then(|it| it.threads()).unwrap_or(USUAL_THREADS)));
    }
    let output = output?;
    let adapter = output.get("type")?.unwrap_or_default();
    let bare = Target::driven("", output.threads()?);
    let target = match adapter.as_str() {
        "postgres" => Target { engine: "postgres", address: output.postgres()?, ..bare },
        "trino" => Target { engine: "trino", address: output.trino()?, ..bare },
        "duckdb" => {
            let path = output.get("path")?.filter(|path| path != ":memory:");
            let is_a_file = path.as_ref().is_some_and(|path| !path.starts_with("md:"));
            let file = path.as_ref().filter(|_| is_a_file).map(|path| project.folder.join(path));
            let address = match &file {
                Some(file) => std::path::absolute(file).unwrap_or_default().display().to_string(),
                None => path.unwrap_or(":memory:".into()),
            };
            Target { engine: "duckdb", address, setup: output.duckdb(project)?, file, ..bare }
        }
        _ => {
            return Err(output.file.error(
                output.node,
                format!("gnd cannot read a target of the type {}", quoted(&adapter)),
                THROUGH_ADBC,
            ));
        }
    };
    let schema = output.get("schema")?.or((adapter == "duckdb").then(|| "main".into()));
    refuse_another_target(project, manifest, &adapter, &schema.unwrap_or_default())?;
    if let Some(compiled) = compiled_target(project, manifest, &output).filter(|name| *name != output.name) {
        let message = format!(
            "the manifest is of another target, {}, and this run is of {}",
            quoted(&compiled),
            quoted(&output.name)
        );
        return Err(project.needs_dbt(&project.manifest, None, message));
    }
    Ok(target)
}

/// A manifest does not name its target, but the results of the run that wrote it do.
fn compiled_target(project: &DbtProject<'_>, manifest: &Manifest, output: &Output<'_>) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct RunResults {
        metadata: crate::manifest::Metadata,
        args: serde_json::Value,
    }
    // Where dbt chooses the schemas, those show whether two targets have the same tables.
    if !manifest.overrides("generate_schema_name", "dbt") {
        return None;
    }
    let bytes = std::fs::read(project.manifest.with_file_name("run_results.json")).ok()?;
    let RunResults { metadata, args } = serde_json::from_slice(&bytes).ok()?;
    let is_its_run = metadata.invocation_id == manifest.metadata.invocation_id;
    args["target"].as_str().map(Into::into).or(output.default.clone()).filter(|_| is_its_run)
}

/// A manifest names the tables of the target that it was compiled for, and would have those checked in place of this one's.
fn refuse_another_target(
    project: &DbtProject<'_>,
    manifest: &Manifest,
    adapter: &str,
    schema: &str,
) -> Result<(), Issues> {
    let made = manifest
        .nodes
        .values()
        .filter(|node| ["model", "seed", "test"].contains(&node.resource_type.as_str()));
    let is_of_the_target = |node: &&crate::manifest::Resource| {
        let custom = node.setting("schema").map(|custom| format!("_{}", custom.trim())).unwrap_or_default();
        node.schema.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(&format!("{schema}{custom}")))
    };
    let has_its_schema = manifest.overrides("generate_schema_name", "dbt")
        || made.clone().count() == 0
        || made.clone().any(|it| is_of_the_target(&it));
    match has_its_schema && manifest.metadata.adapter_type.as_ref().is_none_or(|own| own == adapter) {
        true => Ok(()),
        false => Err(project.needs_dbt(
            &project.manifest,
            None,
            "the manifest is of another target, with another adapter or schema",
        )),
    }
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

impl<'a> Output<'a> {
    fn of(file: &'a YamlFile, project: &DbtProject<'_>) -> Result<Self, Issues> {
        let own = project.file.get(project.file.tree.root(), "profile");
        let name = variable("PROFILE").map_or(own, |name| Ok(Some(name)))?.unwrap_or_default();
        let profile = named(file, file.tree.root(), "profile", &name)?;
        let chosen = project.settings.target.clone().or_else(|| variable("TARGET"));
        let name = chosen
            .map_or_else(|| file.get(profile, "target"), |name| Ok(Some(name)))?
            .unwrap_or("default".into());
        Ok(Self {
            file,
            node: named(file, named(file, profile, "key", "outputs")?, "target", &name)?,
            name,
            default: file.get(profile, "target").ok().flatten(),
        })
    }

    fn get(&self, key: &str) -> Result<Option<String>, Issues> {
        self.file.get(self.node, key)
    }

    /// dbt knows some settings by two names.
    fn either(&self, keys: &str) -> Result<Option<String>, Issues> {
        keys.split(' ').find_map(|key| self.get(key).transpose()).transpose()
    }

    fn threads(&self) -> Result<usize, Issues> {
        let threads =
            self.get("threads")?.map_or(Some(1), |text| text.parse().ok()).filter(|&threads| threads > 0);
        threads
            .ok_or_else(|| self.file.error(self.node, "`threads` is no whole number above 0", "correct it"))
    }

    fn postgres(&self) -> Result<String, Issues> {
        let settings = [
            "host",
            "port",
            "user",
            "password pass",
            "dbname database",
            "connect_timeout",
            "sslmode",
            "sslcert",
            "sslkey",
            "sslrootcert",
        ];
        let mut pairs = Vec::new();
        for keys in settings {
            pairs.extend(keys.split(' ').next().zip(self.either(keys)?));
        }
        let mut options = Vec::new();
        for name in ["search_path", "role"] {
            options.extend(self.get(name)?.map(|value| format!("-c {name}={}", value.replace(' ', "\\ "))));
        }
        pairs.push(("options", options.join(" ")));
        let pair = |(name, value): &(&str, String)| {
            format!("{name}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
        };
        Ok(Vec::from_iter(pairs.iter().map(pair)).join(" "))
    }

    fn trino(&self) -> Result<String, Issues> {
        let method = self.get("method")?.unwrap_or("none".into());
        let (scheme, credential) = match method.as_str() {
            "none" => (self.get("http_scheme")?.unwrap_or("http".into()), None),
            "ldap" => ("https".into(), Some(("password", "password"))),
            "jwt" => ("https".into(), Some(("access_token", "jwt_token"))),
            _ => {
                return Err(self.file.error(
                    self.node,
                    format!("gnd cannot log in to Trino by {}", quoted(&method)),
                    THROUGH_ADBC,
                ));
            }
        };
        let encoded = |value: Option<String>| {
            utf8_percent_encode(&value.unwrap_or_default(), NON_ALPHANUMERIC).to_string()
        };
        let mut settings = Vec::new();
        for (name, key) in [("user", "user"), ("timezone", "timezone"), ("sslrootcert", "cert")]
            .into_iter()
            .chain(credential)
        {
            // `cert` may also only say whether to verify one.
            let value =
                self.get(key)?.filter(|value| key != "cert" || !["true", "false"].contains(&value.as_str()));
            settings.extend(value.map(|value| format!("{name}={}", encoded(Some(value)))));
        }
        let [host, port] = [self.get("host")?, self.get("port")?].map(Option::unwrap_or_default);
        let [catalog, schema] = [self.either("database catalog")?, self.get("schema")?].map(encoded);
        Ok(format!("{scheme}://{host}:{port}/{catalog}/{schema}?{}", settings.join("&")))
    }

    /// The statements that give a session what the profile asks for. None of them writes anything.
    fn duckdb(&self, project: &DbtProject<'_>) -> Result<Vec<String>, Issues> {
        let file = self.file;
        let items = |key| self.node.get(key).and_then(Node::items).into_iter().flatten();
        let folder = std::path::absolute(project.folder.join(".")).unwrap_or_default();
        let mut setup = vec![format!("SET file_search_path = {}", literal(&folder.display().to_string()))];
        for extension in items("extensions") {
            setup.push(format!(
                "LOAD {}",
                identifier(&file.text(extension.get("name").unwrap_or(extension))?)
            ));
        }
        for (name, value) in self.node.get("settings").and_then(Node::entries).into_iter().flatten() {
            setup.push(format!("SET {} = {}", identifier(name), literal(&file.text(value)?)));
        }
        for (at, secret) in items("secrets").enumerate() {
            let mut options = Vec::new();
            for (name, value) in secret
                .entries()
                .into_iter()
                .flatten()
                .filter(|(name, _)| !["name", "persistent"].contains(&name.as_str()))
            {
                options.push(format!("{} {}", identifier(name), literal(&file.text(value)?)));
            }
            setup.push(format!("CREATE SECRET IF NOT EXISTS gnd_secret_{at} ({})", options.join(", ")));
        }
        for database in items("attach") {
            let path = file.get(database, "path")?.unwrap_or_default();
            let path =
                if folder.join(&path).exists() { folder.join(path).display().to_string() } else { path };
            let alias = file
                .get(database, "alias")?
                .map(|alias| format!(" AS {}", identifier(&alias)))
                .unwrap_or_default();
            let kind = file
                .get(database, "type")?
                .map(|kind| format!(", TYPE {}", literal(&kind)))
                .unwrap_or_default();
            setup.push(format!("ATTACH IF NOT EXISTS {}{alias} (READ_ONLY{kind})", literal(&path)));
        }
        Ok(setup)
    }
}
