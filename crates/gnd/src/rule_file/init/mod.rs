//! `gnd init`: writes a rule file of what already holds for the tables in a folder.

mod draft;
mod propose;
mod survey;

use std::io::Write;
use std::path::Path;

use gnd_core::words::counted;

use crate::cli::Refusal;
use crate::pipeline::Job;

/// Returns the lines to print.
pub(crate) fn init(job: &Job) -> Result<Vec<String>, Refusal> {
    let (path, folder) = (
        job.model.strip_prefix(".").unwrap_or(&job.model),
        job.population.as_deref().unwrap_or(Path::new(".")),
    );
    let refuse = |message: String| Err(Refusal::ill_formed(message));
    if !folder.is_dir() {
        return refuse(format!("{} is no folder; name the one that holds the tables", folder.display()));
    }
    if let Some(taken) =
        super::NAMES.iter().map(|name| path.with_file_name(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return refuse(format!(
            "{} already exists, and is never overwritten; move it away to start afresh",
            taken.display()
        ));
    }
    let survey = survey::Survey::new(folder, &job.limits);
    let proposals = propose::rules(&survey);
    let mut lines: Vec<String> = survey.skipped.iter().map(|why| format!("skipped {why}")).collect();
    let rules: usize = proposals.iter().map(|table| table.rules.len()).sum();
    if rules == 0 {
        lines.push(format!("{} holds no table with rows to propose a rule for; gnd reads CSV, TSV, JSON, JSON Lines, Parquet, xlsx and SQLite", folder.display()));
        return Err(Refusal::ill_formed_for(lines));
    }
    if let Err(error) = create(path, folder, &draft::text(&survey, &proposals)) {
        return refuse(format!("cannot write {}: {error}; check the folder's permissions", path.display()));
    }
    let (tables, rules) = (counted(survey.tables.len(), "table", "tables"), counted(rules, "rule", "rules"));
    lines.push(format!("wrote {} with {tables} and {rules} that hold today", path.display()));
    lines.push("delete those that hold only by chance, add your own, and run `gnd check`".into());
    Ok(lines)
}

fn create(path: &Path, folder: &Path, text: &str) -> std::io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}
