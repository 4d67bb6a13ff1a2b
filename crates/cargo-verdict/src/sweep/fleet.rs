//! The backends and boxes that were declared, and which of them a run is of.

use std::path::{Path, PathBuf};

use gnd_core::words::{quoted, suggestion};

use crate::manifest::Manifest;

pub(super) struct Fleet {
    pub(super) backends: Vec<String>,
    pub(super) boxes: Vec<String>,
}

/// A folder from the command line, with the names that stood before it.
pub(super) struct Given {
    pub(super) folder: PathBuf,
    backend: Option<String>,
    machine: Option<String>,
}

impl Given {
    pub(super) fn new(argument: PathBuf) -> Self {
        match argument.to_str().and_then(|text| text.split_once('=')).filter(|_| !argument.exists()) {
            Some((names, folder)) => {
                let (backend, machine) = names.split_once('@').unwrap_or((names, ""));
                let named = |name: &str| (!name.is_empty()).then(|| name.into());
                Self { folder: folder.into(), backend: named(backend), machine: named(machine) }
            }
            None => Self { folder: argument, backend: None, machine: None },
        }
    }
}

impl Fleet {
    pub(super) fn new(backends: Vec<String>, boxes: Vec<String>) -> Self {
        let distinct = |names: Vec<String>| {
            let is_first = |(at, name): &(usize, &String)| !names[..*at].contains(name);
            names.iter().enumerate().filter(is_first).map(|(_, name)| name.clone()).collect()
        };
        Self { backends: distinct(backends), boxes: distinct(boxes) }
    }

    /// The backend and the box of the run in `folder`. The box is what the run says, if none is declared.
    pub(super) fn place(
        &self,
        folder: &Path,
        manifest: &Manifest,
        given: &Given,
    ) -> Result<(String, Option<String>), String> {
        let placed = |cause: String| format!("{}: {cause}", folder.display());
        let backend = member("backend", &self.backends, [&manifest.backend, &given.backend], folder);
        let machine = match self.boxes[..] {
            [] => Ok(manifest.machine.clone().or(given.machine.clone())),
            _ => member("box", &self.boxes, [&manifest.machine, &given.machine], folder).map(Some),
        };
        Ok((backend.map_err(placed)?, machine.map_err(placed)?))
    }
}

fn member(
    sort: &str,
    declared: &[String],
    said: [&Option<String>; 2],
    folder: &Path,
) -> Result<String, String> {
    match said {
        [Some(own), Some(given)] if own != given => {
            Err(format!("the run is of the {sort} {}, not {}", quoted(own), quoted(given)))
        }
        [Some(name), _] | [_, Some(name)] if declared.contains(name) => Ok(name.clone()),
        [Some(name), _] | [_, Some(name)] => Err(format!(
            "the run's {sort} {} is not declared; {}",
            quoted(name),
            suggestion(name, declared.iter().map(String::as_str))
        )),
        _ if let [only] = declared => Ok(only.clone()),
        _ => named_by(folder, declared).ok_or_else(|| {
            format!(
                "its {sort} is not known; give `cargo verdict run` --{sort}, or write BACKEND@BOX=DIR here"
            )
        }),
    }
}

/// The one name that is a word of the folder's name, or else of its parent's.
fn named_by(folder: &Path, declared: &[String]) -> Option<String> {
    let within = |part: &Path| {
        let text = part.file_name()?.to_str()?;
        let is_a_word = |name: &&String| {
            text.match_indices(name.as_str()).any(|(at, _)| {
                !text[..at].ends_with(char::is_alphanumeric)
                    && !text[at + name.len()..].starts_with(char::is_alphanumeric)
            })
        };
        let found: Vec<&String> = declared.iter().filter(is_a_word).collect();
        let longest = *found.iter().max_by_key(|name| name.len())?;
        Some(found.iter().all(|name| longest.contains(name.as_str())).then(|| longest.clone()))
    };
    folder.ancestors().take(2).find_map(within).flatten()
}
