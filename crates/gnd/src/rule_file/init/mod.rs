//! `gnd init`: writes a rule file of what already holds for the code and tables in a folder, or the tables of a database.

mod code;
mod convert;
mod database;
mod draft;
mod propose;
mod roots;
mod survey;

use std::path::Path;

use gnd_core::secrets::masked;
use gnd_core::words::counted;
use gnd_core::{Issues, Source};
use gnd_report::{Body, Verdict};
use gnd_sql::without_password;

pub(crate) use self::database::Schema;
use self::draft::DraftFile;
use super::init::propose::Proposed;
use crate::job::Job;
use crate::job::Parsed;
use gnd_console::Refusal;
use gnd_console::atomic;

const FOR_DBT: &str = "\
# `gnd check` runs the data tests of this dbt project. After `gnd snapshot -o FILE`, `--baseline FILE` fails only on new rows.
# Under `rules` you can add your own, `in` any model, seed or source.
version: 1
dbt: .
";

/// Returns the lines to print.
pub(crate) fn init(job: &Job, schema: Option<&Schema>) -> Result<Vec<String>, Refusal> {
    let path = job.model.strip_prefix(".").unwrap_or(&job.model);
    let folder = job.population.as_deref().unwrap_or(Path::new("."));
    let refuse = |message: String| Err(Refusal::ill_formed(message));
    if !folder.is_dir() {
        return refuse(format!("{} is no folder; name the one that holds the project", folder.display()));
    }
    if let Some(taken) =
        super::NAMES.iter().map(|name| path.with_file_name(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return refuse(format!(
            "{} already exists, and is never overwritten; move it away to start afresh",
            taken.display()
        ));
    }
    let is_dbt = schema.is_none() && folder.join(gnd_dbt::PROJECT_FILE).is_file();
    let mut conversion =
        if schema.is_none() { convert::Conversion::find(folder, &job.limits)? } else { Default::default() };
    if let Some(mut lines) = convert::tried(&mut conversion, job)? {
        write(path, &conversion.text())?;
        lines.extend(is_dbt.then(|| "this is a dbt project too; add `dbt: .` to run its tests".into()));
        lines.push(format!("wrote {}; read it, and run `gnd check`", path.display()));
        return Ok(lines);
    }
    let mut lines = conversion.left.clone();
    if is_dbt {
        write(path, &(FOR_DBT.to_owned() + &conversion.comments()))?;
        lines.push(format!("wrote {} for the tests of this dbt project", path.display()));
        lines.push("run `dbt build` or `dbt compile`, and then `gnd check`".into());
        return Ok(lines);
    }
    let code = if schema.is_some() { Vec::new() } else { code::survey(folder, &job.limits) };
    let survey = match schema {
        Some(schema) => database::survey(job, schema)
            .map_err(|(place, cause)| Issues::from(cause.into_issue(&place, "$")))?,
        None => survey::Survey::new(
            folder,
            &code.iter().flat_map(|it| &it.folders).collect::<Vec<_>>(),
            &job.limits,
        ),
    };
    let proposals = propose::rules(&survey);
    let mut draft = DraftFile::new(&survey, &proposals, &code);
    lines.extend(survey.skipped.iter().map(|why| format!("skipped {why}")));
    let rules = draft.rules.len();
    lines.extend(code.iter().filter_map(code::Scanned::unread));
    if rules == 0 {
        lines.push(match schema { Some(_) => "the user may read no table with rows there; check the address, the grants, and --schema with its letter case".into(), None => format!("{} holds no imports and no table with rows to propose a rule for; gnd reads Python, JavaScript, TypeScript, Rust, Go, Java, CSV, TSV, JSON, JSON Lines, Parquet, Arrow, xlsx and SQLite", folder.display()) });
        return Err(Refusal::ill_formed_for(lines));
    }
    let address = schema.map_or("", |schema| &schema.database.address);
    let is_open = |rule: &Proposed| matches!(rule, Proposed::Reference { is_known_to_hold: false, .. });
    let is_tried = !code.is_empty()
        || proposals.iter().flat_map(|it| &it.rules).any(is_open)
        || survey.tables.iter().any(|table| table.is_a_sample);
    let mut broken = 0;
    if is_tried {
        let verdicts = judged(job, &draft.text(address))?;
        broken = draft.soften(&verdicts);
        let gap = verdicts.iter().find_map(|verdict| verdict.gap.as_ref());
        lines.extend(gap.map(|why| {
            format!("no rule on the imports can pass yet, since {why}; `gnd check` gives the line to add")
        }));
    }
    if draft.rules.is_empty() {
        lines.push(format!(
            "no rule could judge anything in {}: no import leads from one module to another",
            folder.display()
        ));
        return Err(Refusal::ill_formed_for(lines));
    }
    let has_secret = masked(address) != address;
    let stored = if has_secret { without_password(address) } else { address.into() };
    lines.extend(has_secret.then(|| {
        "the password was left out; give it in the environment, or the whole address as '$NAME'".into()
    }));
    write(path, &(draft.text(&stored) + &conversion.comments()))?;
    let sources =
        [(code.len(), ["import graph", "import graphs"]), (survey.tables.len(), ["table", "tables"])];
    let present = sources.iter().filter(|(count, _)| *count > 0);
    let sources: Vec<String> = present.map(|(count, [one, many])| counted(*count, one, many)).collect();
    let advisory =
        if broken > 0 { format!(", beside {broken} advisory that do not yet") } else { String::new() };
    let held = counted(draft.rules.len() - broken, "rule", "rules");
    let sources = sources.join(", ");
    lines.push(format!("wrote {} with {sources} and {held} that hold today{advisory}", path.display()));
    lines.push("delete those that hold only by chance, add your own, and run `gnd check`".into());
    Ok(lines)
}

fn write(path: &Path, text: &str) -> Result<(), Refusal> {
    let written = atomic::draft(path, |out| out.write_all(text.as_bytes()));
    written.and_then(|file| file.persist_noclobber(path).map_err(|failure| failure.error)).map(drop).map_err(
        |error| {
            Refusal::ill_formed(format!(
                "cannot write {}: {error}; check the folder's permissions",
                path.display()
            ))
        },
    )
}

/// What the draft's rules find today.
fn judged(job: &Job, draft: &str) -> Result<Vec<Verdict>, Refusal> {
    let mut report = job.report();
    match super::run(job, Parsed::of(Source::new(super::NAME.into(), draft.into()), job), &mut report) {
        Some(Body::Judged(judgement)) if report.issues.error_total == 0 => Ok(judgement.verdicts),
        _ => Err(report.issues.into()),
    }
}
