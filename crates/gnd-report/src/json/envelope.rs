//! The fields that several report versions share.

use std::collections::BTreeMap;

use gnd_core::{Issues, Pool};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::Version;
use super::derivation::DerivationVerdict;
use crate::report::Counts;
use crate::{Body, Judgement, Report, RunOutcome, Verdict, one_line};

#[derive(Serialize, JsonSchema)]
pub(super) struct Envelope<'a, V> {
    #[schemars(extend("const" = "gnd"))]
    tool: &'static str,
    #[schemars(extend("enum" = ["check", "validate"]))]
    command: &'static str,
    outcome: RunOutcome,
    #[schemars(extend("enum" = [0, 1, 2, 3, 4, 70]))]
    exit_code: u8,
    /// True exactly when the exit code is 0.
    acceptance_ready: bool,
    model: &'a str,
    population: Option<&'a str>,
    counts: Counts,
    /// One for each rule, in the order of the model.
    verdicts: Vec<V>,
    #[serde(serialize_with = "as_map")]
    #[schemars(with = "BTreeMap<String, CoverageEntry>")]
    coverage: Vec<(&'a str, CoverageEntry)>,
    extraction: Empty,
    /// Why nothing was checked.
    issues: Vec<JsonIssue<'a>>,
    issues_total: usize,
    issues_truncated: bool,
    warnings: Vec<JsonIssue<'a>>,
    /// A fault of the program itself.
    error: Option<JsonFault<'a>>,
}

impl<'a, V> Envelope<'a, V> {
    pub(super) fn new(report: &'a Report, verdict: fn(&'a Verdict, &'a Pool) -> V) -> Self {
        let (outcome, judgement, found) = (report.outcome(), report.judgement(), &report.issues);
        let coverage = judgement.into_iter().flat_map(|judgement| &judgement.coverage).map(|coverage| {
            let declared =
                if coverage.is_complete { DeclaredFacts::Declared } else { DeclaredFacts::Undeclared };
            (coverage.name.as_str(), CoverageEntry { declared, facts: coverage.facts })
        });
        Self {
            tool: "gnd",
            command: report.request.command(),
            outcome,
            exit_code: outcome.exit_code(),
            acceptance_ready: outcome == RunOutcome::Accepted,
            model: &report.request.model,
            population: report.request.population.as_deref(),
            counts: judgement.map(Judgement::counts).unwrap_or_default(),
            verdicts: judgement
                .into_iter()
                .flat_map(|it| it.verdicts.iter().map(|each| verdict(each, &it.pool)))
                .collect(),
            coverage: coverage.collect(),
            extraction: Empty {},
            issues: issues(found),
            issues_total: found.error_total,
            issues_truncated: found.errors.len() < found.error_total,
            warnings: found
                .warnings
                .iter()
                .map(|issue| JsonIssue::new(issue, JsonSeverity::Warning))
                .collect(),
            error: if let Body::Fault(message) = &report.body {
                Some(JsonFault { r#type: "InternalError", message })
            } else {
                None
            },
        }
    }
}

/// The check of one population.
#[derive(Serialize, JsonSchema)]
pub(super) struct JsonCheck<'a, V> {
    #[serde(flatten)]
    envelope: Envelope<'a, V>,
    /// The same for the model's YAML and JSON spellings. Null if the model did not load.
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    model_digest: Option<&'a str>,
    /// Null unless the model has a structured derivation.
    pub(super) derivations: Option<Vec<DerivationVerdict<'a>>>,
    assurance: Assurance,
}

impl<'a, V> JsonCheck<'a, V> {
    pub(super) fn new(report: &'a Report, verdict: fn(&'a Verdict, &'a Pool) -> V) -> Self {
        let envelope = Envelope::new(report, verdict);
        let assurance = Assurance::uncertified(envelope.outcome);
        let derivations = report
            .judgement()
            .filter(|judgement| !judgement.derivations.is_empty())
            .map(|it| it.derivations.iter().map(|each| DerivationVerdict::new(each, &it.pool)).collect());
        Self { envelope, model_digest: report.model.digest.as_deref(), derivations, assurance }
    }
}

fn as_map<S: Serializer>(entries: &[(&str, CoverageEntry)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(name, entry)| (name, entry)))
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "coverage_entry", deny_unknown_fields)]
struct CoverageEntry {
    /// Whether the population's `covers` lists the fact type.
    declared: DeclaredFacts,
    facts: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum DeclaredFacts {
    Declared,
    Undeclared,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline, deny_unknown_fields)]
struct Empty {}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "issue", deny_unknown_fields)]
pub(super) struct JsonIssue<'a> {
    /// A JSON path into the file. Paths into the base start with `baseline:`.
    path: &'a str,
    message: String,
    rule_id: &'static str,
    severity: JsonSeverity,
}

pub(super) fn issues(found: &Issues) -> Vec<JsonIssue<'_>> {
    found.errors.iter().map(|issue| JsonIssue::new(issue, JsonSeverity::Error)).collect()
}

impl<'a> JsonIssue<'a> {
    fn new(issue: &'a gnd_core::Issue, severity: JsonSeverity) -> Self {
        Self { path: &issue.path, message: one_line(issue), rule_id: issue.code.name(), severity }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum JsonSeverity {
    Error,
    Warning,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "error", deny_unknown_fields)]
struct JsonFault<'a> {
    r#type: &'static str,
    message: &'a str,
}

/// No run is certified, so only the decision varies.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "assurance", deny_unknown_fields)]
struct Assurance {
    schema_version: Version<1>,
    #[schemars(extend("enum" = ["accept", "refuse", "indeterminate", null]))]
    semantic_decision: Option<&'static str>,
    #[schemars(extend("const" = "none"))]
    assurance_level: &'static str,
    scope_digest: (),
    semantics_digest: (),
    production_roster_digest: (),
    proof_digest: (),
    toolchain_digest: (),
    uncovered_applicable_scope_ids: [(); 0],
    assumptions: [(); 0],
}

impl Assurance {
    fn uncertified(outcome: RunOutcome) -> Self {
        Self {
            schema_version: Version,
            semantic_decision: match outcome {
                RunOutcome::Accepted => Some("accept"),
                RunOutcome::Violated => Some("refuse"),
                RunOutcome::Inadequate | RunOutcome::Indeterminate => Some("indeterminate"),
                RunOutcome::IllFormed | RunOutcome::InternalError => None,
            },
            assurance_level: "none",
            scope_digest: (),
            semantics_digest: (),
            production_roster_digest: (),
            proof_digest: (),
            toolchain_digest: (),
            uncovered_applicable_scope_ids: [],
            assumptions: [],
        }
    }
}
