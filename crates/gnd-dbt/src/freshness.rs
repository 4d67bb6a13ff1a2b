//! Refuses a manifest that is not of the project's files, since its tests would not be the project's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gnd_core::cell::Instant;
use gnd_core::{Issues, sha256_hex};

use crate::manifest::Manifest;
use crate::project::{DbtProject, tidy};
use crate::properties::Properties;

const CHANGED: &str = "this has changed since dbt wrote the manifest";

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Versions of dbt differ in what they trim before they hash, and checkouts in their line ends.
fn checksums(text: &str) -> [String; 5] {
    let unix = text.replace("\r\n", "\n");
    [text.trim(), text, unix.trim(), &unix, &words(text)].map(|spelling| sha256_hex(spelling.as_bytes()))
}

/// dbt keeps the checksum of every file that it has parsed beside the manifest, which has none of YAML.
fn parsed_checksums(project: &DbtProject<'_>, manifest: &Manifest) -> Option<BTreeSet<String>> {
    let text = text_of(&project.manifest.with_file_name("partial_parse.msgpack"))?;
    let digests = text.split(|c: char| !c.is_ascii_hexdigit()).filter(|word| word.len() == 64);
    // Another version of dbt may have left it behind.
    text.contains(manifest.metadata.dbt_version.as_ref()?).then(|| digests.map(Into::into).collect())
}

/// Whether dbt would take anything from a file.
fn has_content(path: &Path, text: &str) -> bool {
    let is_a_section =
        |line: &str| ["models:", "sources:", "seeds:", "snapshots:"].iter().any(|key| line.starts_with(key));
    let is_a_fixture = path.components().any(|part| part.as_os_str() == "fixtures");
    let mut code = text.split("#}").filter_map(|piece| piece.split("{#").next());
    match has_extension(path, &["sql"]) {
        true => !is_a_fixture && code.any(|piece| !piece.trim().is_empty()),
        false => text.lines().any(is_a_section),
    }
}

fn text_of(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
}

/// Whether it was touched after the manifest was written. A checkout touches every file, so that alone proves nothing.
fn is_newer(path: &Path, manifest: &Manifest) -> bool {
    let written = manifest.metadata.generated_at.as_ref().and_then(|text| Instant::read(text, None).ok());
    let written =
        written.zip(Instant::since_epoch(0, true)).map_or(0, |(then, start)| then.nanoseconds_since(start));
    let touched = path.metadata().and_then(|it| it.modified()).ok();
    touched
        .and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok())
        .is_some_and(|it| it.as_nanos() as i128 > written)
}

fn sql_and_yaml_files(project: &DbtProject<'_>) -> BTreeSet<PathBuf> {
    let walk = |folder: PathBuf| {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).hidden(true).parents(true).add_custom_ignore_filename(".dbtignore");
        walk.build().flatten().map(|entry| tidy(entry.into_path()))
    };
    project
        .resource_folders()
        .into_iter()
        .flat_map(walk)
        .filter(|path: &PathBuf| has_extension(path, &["sql", "yml", "yaml"]))
        .collect()
}

pub(crate) fn check(
    project: &DbtProject<'_>,
    manifest: &Manifest,
    properties: &Properties,
) -> Result<(), Issues> {
    let own =
        |package: &str, file: &str| manifest.package(package).is_none().then(|| project.path(None, file));
    let mut known = BTreeSet::new();
    for node in manifest.nodes.values().chain(manifest.disabled.values().flatten()) {
        let Some(path) = own(&node.package_name, &node.original_file_path) else { continue };
        // Hooks have the path of the project's file, and a checksum of their own text.
        let is_code = has_extension(&path, &["sql", "py", "csv"]) && node.checksum["name"] == "sha256";
        if !path.exists() {
            return Err(project.needs_dbt(
                &path,
                None,
                "the manifest has this file, and the project does not",
            ));
        } else if is_code
            && !text_of(&path)
                .is_some_and(|text| checksums(&text).iter().any(|it| node.checksum["checksum"] == *it))
        {
            return Err(project.needs_dbt(&path, None, CHANGED));
        }
        known.insert(path);
    }
    let mut macro_files = foldhash::HashMap::default();
    for declared in manifest.macros.values() {
        let Some(path) = own(&declared.package_name, &declared.original_file_path) else { continue };
        let text = macro_files.entry(path.clone()).or_insert_with(|| text_of(&path).map(|text| words(&text)));
        if !text.as_ref().is_some_and(|text| text.contains(&words(&declared.macro_sql))) {
            return Err(project.needs_dbt(&path, None, CHANGED));
        }
        known.insert(path);
    }
    let parsed = parsed_checksums(project, manifest);
    let was_parsed =
        |text: &str| parsed.as_ref().map(|parsed| checksums(text).iter().any(|it| parsed.contains(it)));
    if was_parsed(&project.file.written) == Some(false) {
        return Err(project.needs_dbt(Path::new(&project.file.name), None, CHANGED));
    }
    for path in sql_and_yaml_files(project) {
        let is_sql = has_extension(&path, &["sql"]);
        if is_sql && known.contains(&path) {
            continue;
        }
        let Some(text) = text_of(&path).filter(|text| has_content(&path, text)) else {
            continue;
        };
        let (line, message) = match was_parsed(&text) {
            Some(true) => continue,
            None if !is_newer(&path, manifest) => continue,
            _ if is_sql => (None, "this file is newer than the manifest, which lacks it"),
            Some(false) => (None, CHANGED),
            None if let Some(line) = properties.unknown_test(&path, project) => {
                (Some(line), "this test is new, or has changed since dbt wrote the manifest")
            }
            None => continue,
        };
        return Err(project.needs_dbt(&path, line, message));
    }
    Ok(())
}
