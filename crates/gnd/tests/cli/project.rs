//! A folder of files, and runs of the binary in it.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

pub(crate) use crate::pages::{checkout, files_under};
use crate::support::{items, model, population};

pub(crate) struct Project(TempDir);

pub(crate) struct Run {
    pub(crate) exit: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn schema(name: &str) -> Validator {
    let text = std::fs::read(checkout().join(format!("schemas/{name}.schema.json"))).unwrap();
    jsonschema::validator_for(&serde_json::from_slice(&text).unwrap()).unwrap()
}

pub(crate) static REPORT_SCHEMA: LazyLock<Validator> = LazyLock::new(|| schema("report"));

impl Project {
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Writes `model.json` and `head.json`.
    pub(crate) fn new(rules: &[Json], head: Json) -> Self {
        Self::empty().with_json("model.json", &model(rules)).with_json("head.json", &population(&head))
    }

    pub(crate) fn with_base(self, base: Json) -> Self {
        self.with_json("base.json", &population(&base))
    }

    pub(crate) fn with_json(self, name: &str, content: &Json) -> Self {
        self.with(name, format!("{content:#}"))
    }

    pub(crate) fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        crate::pages::write(&self.path().join(name), content);
        self
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gnd"));
        command.current_dir(self.path()).args(arguments.split_whitespace());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { exit: output.status.code().unwrap(), stdout, stderr }
    }

    /// Checks `head.json` against `model.json`, as text.
    pub(crate) fn text(&self, flags: &str) -> Run {
        self.run(&format!("check model.json head.json {flags}"))
    }

    pub(crate) fn report(&self, flags: &str) -> Json {
        self.json(&format!("check model.json head.json {flags}"))
    }

    /// Every report that a test reads is held against the schema and the exit code.
    pub(crate) fn json(&self, arguments: &str) -> Json {
        let run = self.run(&format!("{arguments} --format json"));
        let report: Json =
            serde_json::from_str(&run.stdout).unwrap_or_else(|error| panic!("{error}: {}", run.stderr));
        assert!(REPORT_SCHEMA.is_valid(&report), "this breaks report.schema.json: {report:#}");
        assert_eq!((&report["exit_code"], run.stderr.as_str()), (&json!(run.exit), ""));
        report
    }
}

/// The [`finding`] of one rule.
pub(crate) fn judged(rule: &Json, facts: Json) -> Json {
    let report = Project::new(std::slice::from_ref(rule), facts).report("--rule-ids");
    let [verdict] = items(&report["verdicts"]) else { panic!("{:#}", report["issues"]) };
    finding(verdict)
}

/// The rows if the rule is broken, the reason code if it is unchecked, or else the verdict.
pub(crate) fn finding(verdict: &Json) -> Json {
    match verdict["verdict"].as_str() {
        Some("fail" | "warning") => verdict["offending_facts"].clone(),
        Some("unchecked") => verdict["reason_code"].clone(),
        _ => verdict["verdict"].clone(),
    }
}

/// One field of each item of a list.
pub(crate) fn each(list: &Json, field: &str) -> Json {
    items(list).iter().map(|item| item[field].clone()).collect()
}

/// `rule` with more keys.
pub(crate) fn with(rule: &Json, more: Json) -> Json {
    let mut rule = rule.clone();
    rule.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    rule
}

pub(crate) fn acyclic() -> Json {
    json!({ "in": "uses", "id": "no_loops", "type": "ring", "variant": "acyclic" })
}

pub(crate) fn opaque() -> Json {
    json!({ "$opaque": "smudged" })
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Like [`assert_has`], whatever the widths of the table's columns.
#[track_caller]
pub(crate) fn assert_has_row(text: &str, row: &str) {
    assert_has(&text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "), row);
}
