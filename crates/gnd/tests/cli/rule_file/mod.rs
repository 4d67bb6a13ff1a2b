//! `gnd.yaml`.

mod aggregates;
mod baseline;
mod cells;
mod changing;
mod checkout;
mod commands;
mod csv;
pub(crate) mod dbt;
mod derived;
mod errors;
mod expressions;
mod formats;
pub(crate) mod git;
mod graphs;
mod init;
mod keyless;
mod kinds;
mod memory;
mod refresh;
mod rows;
mod snapshot;
mod suites;
mod text;
mod unchanged;
mod windows;

use serde_json::{Value as Json, json};

use crate::project::{Project, assert_has};

/// A rule file with the facts `t`, which are in `t.csv` and have `settings`, and the rule `r` in them.
fn rules(settings: &str, rule: &str) -> String {
    format!("version: 1\nfacts:\n  t: {{ file: t.csv, {settings} }}\nrules:\n  r: {{ in: t, {rule} }}\n")
}

pub(crate) fn project(settings: &str, rule: &str, table: impl AsRef<[u8]>) -> Project {
    Project::empty().with("gnd.yaml", rules(settings, rule)).with("t.csv", table)
}

/// What each rule gives: its rows if it is broken, its reason code if it is unchecked, or else its verdict.
pub(crate) fn findings(project: &Project, flags: &str) -> Vec<Json> {
    let report = project.json(&format!("check {flags}"));
    assert_eq!(report["issues"], json!([]));
    crate::support::items(&report["verdicts"]).iter().map(crate::project::finding).collect()
}

fn finding(settings: &str, rule: &str, table: impl AsRef<[u8]>) -> Json {
    findings(&project(settings, rule, table), "").remove(0)
}

/// The check exits 3, even under `--allow-vacuous`, and says all of `parts`.
#[track_caller]
pub(crate) fn assert_refused(project: &Project, flags: &str, parts: &[&str]) {
    let run = project.run(&format!("check --allow-vacuous {flags}"));
    assert_eq!((run.exit, run.stdout.as_str()), (3, ""), "{}", run.stderr);
    parts.iter().for_each(|part| assert_has(&run.stderr, part));
}

/// The exit code, and the counts of new, standing and resolved keys.
pub(crate) fn compared(project: &Project, base: &str) -> [u64; 4] {
    let report = project.json(&format!("check --baseline {base}"));
    ["/exit_code", "/baseline/new", "/baseline/standing", "/baseline/resolved"]
        .map(|field| report.pointer(field).and_then(Json::as_u64).unwrap_or_else(|| panic!("{report:#}")))
}
