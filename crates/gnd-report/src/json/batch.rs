//! The report of `--populations`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::envelope::{JsonIssue, issues};
use super::extended::RedactionBlock;
use crate::report::Counts;
use crate::{Batch, RunOutcome};

/// What `gnd check --populations` prints with `--format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "gnd batch report", deny_unknown_fields)]
pub(super) struct BatchReport<'a> {
    /// 2 if the model has redaction, and otherwise 1.
    #[schemars(extend("enum" = [1, 2]))]
    schema_version: u8,
    #[schemars(extend("const" = "gnd"))]
    tool: &'static str,
    #[schemars(extend("const" = "check-batch"))]
    command: &'static str,
    model: ModelFile<'a>,
    /// Why the model did not load.
    issues: Vec<JsonIssue<'a>>,
    rows: Vec<JsonBatchRow<'a>>,
    summary: BatchTotals,
    #[serde(skip_serializing_if = "Option::is_none")]
    redaction: Option<RedactionBlock<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline, deny_unknown_fields)]
struct ModelFile<'a> {
    filename: &'a str,
    sha256: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "row", deny_unknown_fields)]
struct JsonBatchRow<'a> {
    /// Relative to the folder.
    population: &'a str,
    outcome: RunOutcome,
    exit_code: u8,
    counts: &'a Counts,
    failing_constraints: &'a [String],
    issues: Vec<JsonIssue<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline, deny_unknown_fields)]
struct BatchTotals {
    projections: usize,
    /// How many files have each outcome.
    outcomes: BTreeMap<&'static str, usize>,
    aggregate_exit: u8,
}

impl<'a> BatchReport<'a> {
    pub(super) fn new(batch: &'a Batch) -> Self {
        use RunOutcome::*;
        let count = |outcome: RunOutcome| {
            (outcome.word(), batch.rows.iter().filter(|row| row.outcome == outcome).count())
        };
        let outcomes = [Accepted, Violated, Inadequate, IllFormed, Indeterminate].map(count).into();
        let redaction =
            (!batch.of_model.model.redactions.is_empty()).then(|| RedactionBlock::new(&batch.of_model));
        let rows = batch.rows.iter().map(|row| JsonBatchRow {
            population: &row.population,
            outcome: row.outcome,
            exit_code: row.outcome.exit_code(),
            counts: &row.counts,
            failing_constraints: &row.failing,
            issues: issues(&row.issues),
        });
        let aggregate_exit = batch.outcome().exit_code();
        Self {
            schema_version: 1 + u8::from(redaction.is_some()),
            tool: "gnd",
            command: "check-batch",
            model: ModelFile { filename: &batch.model_file, sha256: &batch.model_sha256 },
            issues: issues(&batch.of_model.issues),
            rows: rows.collect(),
            summary: BatchTotals { projections: batch.rows.len(), outcomes, aggregate_exit },
            redaction,
        }
    }
}
