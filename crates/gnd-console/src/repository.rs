//! Names files from the root of their repository, as the sites that show a report expect.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gnd_report::Report;

/// A file outside the repository keeps its whole path.
pub(crate) fn rooted_paths(report: &Report) -> HashMap<String, String> {
    let here = resolved(Path::new("."));
    let checkout_of =
        |path: &Path| path.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    let root = checkout_of(&here)
        .or_else(|| checkout_of(&resolved(Path::new(&report.request.model))))
        .unwrap_or(here);
    let all = report.issues.errors.iter().chain(&report.issues.warnings);
    let issues = all.map(|issue| &issue.file).filter(|file| Path::new(file).is_file());
    let files = report.judgement().into_iter().flat_map(|judgement| &judgement.files);
    let verdicts = report.judgement().into_iter().flat_map(|judgement| &judgement.verdicts);
    let files = files.chain(verdicts.filter_map(|verdict| Some(&verdict.rule.place.as_ref()?.0)));
    let rooted = |file: &String| {
        let whole = resolved(Path::new(file));
        let path = whole.strip_prefix(&root).ok().filter(|it| !it.as_os_str().is_empty()).unwrap_or(&whole);
        (file.clone(), path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    };
    files.chain(issues).chain([&report.request.model]).map(rooted).collect()
}

/// Follows links as far as the path exists.
pub fn resolved(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let real = |known: &Path| {
        let mut real = known.canonicalize().ok()?;
        real.extend(whole.strip_prefix(known).ok()?);
        Some(real)
    };
    whole.ancestors().find_map(real).unwrap_or_else(|| whole.clone())
}
