//! What versions 9, 11 and 12 add.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::envelope::JsonCheck;
use super::verdict::PlainVerdict;
use super::{InnerReport, Version};
use crate::{Coverage, Report, RunOutcome};

/// Version 9 for a model with redaction, and 11 for one with durations or date terms.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "extended_report", deny_unknown_fields)]
pub(super) struct ExtendedReport<'a> {
    #[schemars(extend("enum" = [9, 11]))]
    schema_version: u8,
    #[serde(flatten)]
    snapshot: JsonCheck<'a, PlainVerdict<'a>>,
    transition: NoTransition,
    post: (),
    redaction: RedactionBlock<'a>,
}

impl<'a> ExtendedReport<'a> {
    pub(super) fn new(report: &'a Report, schema_version: u8) -> Self {
        let mut snapshot = JsonCheck::new(report, PlainVerdict::new);
        if report.model.has_derivations {
            snapshot.derivations.get_or_insert_default();
        }
        let transition = NoTransition::default();
        Self { schema_version, snapshot, transition, post: (), redaction: RedactionBlock::new(report) }
    }
}

/// Always as for a check that is no transition.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "no_transition", deny_unknown_fields)]
struct NoTransition {
    evaluated: bool,
    model_digest: (),
    operations_digest: (),
    pre_digest: (),
    pre_snapshot: (),
    pre_snapshot_verdicts: (),
    steps: (),
    frame_grading: (),
    frame_status: (),
    frame_verdicts: (),
    computed_post: (),
    post_snapshot: (),
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "redaction", deny_unknown_fields)]
pub(super) struct RedactionBlock<'a> {
    #[schemars(extend("enum" = ["applied", "unredacted"]))]
    mode: &'static str,
    declarations: Vec<JsonRedaction<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline, deny_unknown_fields)]
struct JsonRedaction<'a> {
    case_id: (),
    #[schemars(extend("enum" = ["fact-type", "role"]))]
    source: &'static str,
    fact_type: &'a str,
    roles: &'a [String],
}

impl<'a> RedactionBlock<'a> {
    pub(super) fn new(report: &'a Report) -> Self {
        let declarations = report.model.redactions.iter().map(|redaction| JsonRedaction {
            case_id: (),
            source: if redaction.is_whole { "fact-type" } else { "role" },
            fact_type: &redaction.fact_type,
            roles: &redaction.roles,
        });
        Self { mode: report.redaction_mode(), declarations: declarations.collect() }
    }
}

/// For a model with reference populations.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "reference_report", deny_unknown_fields)]
pub(super) struct ReferenceReport<'a> {
    schema_version: Version<12>,
    #[schemars(extend("enum" = ["check", "validate"]))]
    command: &'static str,
    outcome: RunOutcome,
    exit_code: u8,
    model_digest: Option<&'a str>,
    reference_binding: Binding<'a>,
    report: InnerReport<'a>,
    /// For each fact that was read, the file that it came from.
    #[serde(serialize_with = "origins")]
    #[schemars(with = "Vec<Occurrence>")]
    occurrence_origins: &'a [Coverage],
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline, deny_unknown_fields)]
struct Binding<'a> {
    identity_version: Version<1>,
    references: Vec<JsonBound<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[schemars(inline, deny_unknown_fields)]
struct JsonBound<'a> {
    id: &'a str,
    sha256: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "occurrence", deny_unknown_fields)]
struct Occurrence<'a> {
    origin: JsonOrigin<'a>,
    fact_type: &'a str,
    index: usize,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[schemars(inline, deny_unknown_fields)]
struct JsonOrigin<'a> {
    #[schemars(extend("enum" = ["candidate", "reference"]))]
    kind: &'static str,
    reference_id: Option<&'a str>,
}

impl<'a> ReferenceReport<'a> {
    pub(super) fn new(report: &'a Report, inner: InnerReport<'a>) -> Self {
        let bound = report.model.references.iter().filter(|_| report.model.digest.is_some());
        let mut references: Vec<JsonBound<'_>> =
            bound.map(|it| JsonBound { id: &it.id, sha256: &it.sha256 }).collect();
        references.sort();
        Self {
            schema_version: Version,
            command: report.request.command(),
            outcome: report.outcome(),
            exit_code: report.outcome().exit_code(),
            model_digest: report.model.digest.as_deref(),
            reference_binding: Binding { identity_version: Version, references },
            report: inner,
            occurrence_origins: report.judgement().map_or(&[], |judgement| &judgement.coverage),
        }
    }
}

/// The candidate's facts, then each reference's; within one file, by fact type.
fn origins<S: Serializer>(coverage: &[Coverage], serializer: S) -> Result<S::Ok, S::Error> {
    let mut tables: Vec<&Coverage> = coverage.iter().collect();
    tables.sort_by_key(|table| (&table.reference, &table.name));
    serializer.collect_seq(tables.into_iter().flat_map(|table| {
        let kind = if table.reference.is_some() { "reference" } else { "candidate" };
        let origin = JsonOrigin { kind, reference_id: table.reference.as_deref() };
        (0..table.facts).map(move |index| Occurrence { origin, fact_type: &table.name, index })
    }))
}
