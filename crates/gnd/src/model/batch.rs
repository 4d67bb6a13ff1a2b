//! `--populations`: every population in a folder, under one model.

use std::path::{Path, PathBuf};

use gnd_core::sha256_hex;
use gnd_document::read_source;
use gnd_report::{Batch, BatchRow};
use rayon::prelude::*;

use super::load::LoadedModel;
use crate::job::Job;
use gnd_console::Refusal;

pub(crate) fn run(job: &Job, folder: &Path) -> Result<Batch, Refusal> {
    Refusal::unless_present(&job.model)?;
    Refusal::unless_present(folder)?;
    let files = populations_under(folder)?;
    let mut loaded = None;
    let of_model = gnd_console::guarded(job.report(), |report| {
        report.inputs.extend(files.iter().map(|(_, path)| path).chain([&job.model]).cloned());
        loaded = LoadedModel::new(job, report);
        loaded.as_ref().map(LoadedModel::summary)
    });
    let check = |loaded, (name, path): (String, PathBuf)| {
        let report = gnd_console::guarded(job.report(), |it| super::check::run(job, loaded, &path, it));
        BatchRow::new(name, report)
    };
    let rows = loaded
        .as_ref()
        .map(|loaded| files.into_par_iter().map(|file| check(loaded, file)).collect())
        .unwrap_or_default();
    let model_sha256 = read_source(&job.model, &job.limits)
        .map_or_else(|_| sha256_hex(&[]), |source| sha256_hex(source.bytes()));
    let model_file = job.model.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Batch { of_model, model_file, model_sha256, rows })
}

/// Each file's path from `folder`, with `/`, and its whole path. Sorted, and never none.
fn populations_under(folder: &Path) -> Result<Vec<(String, PathBuf)>, Refusal> {
    let (mut files, mut pending) = (Vec::new(), vec![(String::new(), folder.to_owned())]);
    while let Some((prefix, folder)) = pending.pop() {
        let cannot =
            |cause| format!("cannot list {}: {cause}; --populations takes a folder", folder.display());
        let unreadable = |error: std::io::Error| Refusal::unreadable(cannot(error));
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (name, path) = (format!("{prefix}{}", entry.file_name().to_string_lossy()), entry.path());
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if path.is_symlink() {
                let message = format!("{} is a symbolic link; put the file itself there", path.display());
                return Err(Refusal::unreadable(message));
            } else if path.is_dir() {
                pending.push((name + "/", path));
            } else if ["json", "yaml", "yml"].iter().any(|known| extension == *known) {
                files.push((name, path));
            }
        }
    }
    if files.is_empty() {
        return Err(Refusal::usage(format!(
            "{} holds no .json, .yaml or .yml file, so there is nothing to check",
            folder.display()
        )));
    }
    files.sort();
    Ok(files)
}
