//! Refuses a manifest that is not of the project's files, since its tests would not be the project's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gnd_core::cell::Instant;
use gnd_core::{Issues, sha256_hex};

use crate::manifest::{Manifest, Resource};
use crate::project::DbtProject;
use crate::properties::Properties;

const CHANGED: &str = "this has changed since dbt wrote the manifest";

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Versions of dbt differ in what they trim before they hash, and checkouts in their line ends.
fn has_checksum(node: &Resource, text: &str) -> bool {
    let unix = text.replace("\r\n", "\n");
    let spellings = [text.trim(), text, unix.trim(), &words(text)];
    node.checksum["name"] != "sha256"
        || spellings.iter().any(|spelling| node.checksum["checksum"] == sha256_hex(spelling.as_bytes()))
}

fn text_of(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
}

/// The files that were touched after the manifest was written. A checkout touches them all, so that alone proves nothing.
fn newer_files(project: &DbtProject<'_>, manifest: &Manifest) -> BTreeSet<PathBuf> {
    let written = manifest.metadata.generated_at.as_ref().and_then(|text| Instant::read(text, None).ok());
    let written =
        written.zip(Instant::since_epoch(0, true)).map_or(0, |(then, start)| then.nanoseconds_since(start));
    let is_newer = |path: &PathBuf| {
        let touched = path.metadata().and_then(|it| it.modified()).ok();
        touched
            .and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok())
            .is_some_and(|it| it.as_nanos() as i128 > written)
    };
    let walk = |folder: PathBuf| {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).hidden(true).parents(true).add_custom_ignore_filename(".dbtignore");
        walk.build()
            .flatten()
            .map(|entry| entry.path().components().filter(|it| it.as_os_str() != ".").collect())
    };
    project.resource_folders().into_iter().flat_map(walk).filter(is_newer).collect()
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
        } else if is_code && !text_of(&path).is_some_and(|text| has_checksum(node, &text)) {
            return Err(project.needs_dbt(&path, None, CHANGED));
        }
        known.insert(path);
    }
    for declared in manifest.macros.values() {
        let Some(path) = own(&declared.package_name, &declared.original_file_path) else { continue };
        if !text_of(&path).is_some_and(|text| words(&text).contains(&words(&declared.macro_sql))) {
            return Err(project.needs_dbt(&path, None, CHANGED));
        }
        known.insert(path);
    }
    for path in newer_files(project, manifest) {
        if has_extension(&path, &["yml", "yaml"])
            && let Some(line) = properties.unknown_test(&path, project)
        {
            return Err(project.needs_dbt(
                &path,
                Some(line),
                "this test is new, or has changed since dbt wrote the manifest",
            ));
        }
        let is_a_fixture = path.components().any(|part| part.as_os_str() == "fixtures");
        let has_sql =
            || has_extension(&path, &["sql"]) && text_of(&path).is_some_and(|text| !text.trim().is_empty());
        if !known.contains(&path) && !is_a_fixture && has_sql() {
            return Err(project.needs_dbt(
                &path,
                None,
                "this file is newer than the manifest, which lacks it",
            ));
        }
    }
    Ok(())
}
