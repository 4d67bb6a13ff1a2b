//! The report for programs. Each version is a closed set of fields, and none ever changes.

mod batch;
mod derivation;
mod envelope;
mod extended;
mod rows;
mod verdict;

use std::borrow::Cow;
use std::io::{self, Write};

use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use self::batch::BatchReport;
use self::envelope::{Envelope, JsonCheck};
use self::extended::{ExtendedReport, ReferenceReport};
use self::verdict::{IdentifiedVerdict, PlainVerdict};
use crate::report::KeyCounts;
use crate::{Baseline, Batch, Report};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_pretty(&AnyReport::new(report), out)
}

pub fn write_batch(batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
    write_pretty(&BatchReport::new(batch), out)
}

fn write_pretty(report: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}

pub fn schema() -> serde_json::Value {
    schema_of::<AnyReport<'_>>()
}

pub fn batch_schema() -> serde_json::Value {
    schema_of::<BatchReport<'_>>()
}

fn schema_of<T: JsonSchema>() -> serde_json::Value {
    let settings = SchemaSettings::draft2020_12().for_serialize().with_transform(RestrictFormats::default());
    settings.into_generator().into_root_schema_for::<T>().into()
}

/// What `gnd check` and `gnd validate` print with `--format json`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "gnd report")]
enum AnyReport<'a> {
    Unwrapped(InnerReport<'a>),
    RuleIds(RuleIdsReport<'a>),
    References(ReferenceReport<'a>),
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum InnerReport<'a> {
    Validation(ValidationReport<'a>),
    Snapshot(SnapshotReport<'a>),
    Extended(ExtendedReport<'a>),
}

impl<'a> AnyReport<'a> {
    /// The one place that picks a version.
    fn new(report: &'a Report) -> Self {
        let (model, is_check, schema_version) = (&report.model, report.request.population.is_some(), Version);
        let is_plain = !model.is_temporal && model.redactions.is_empty() && model.references.is_empty();
        if report.request.rule_ids && is_plain {
            let baseline = report.judgement().and_then(|judgement| {
                let Baseline { population, sha256, .. } = judgement.baseline.as_ref()?;
                Some(BaselineBlock { population, population_sha256: sha256, keys: judgement.key_counts() })
            });
            let snapshot = JsonCheck::new(report, IdentifiedVerdict::new);
            let allow_vacuous = report.request.allow_vacuous;
            let report = RuleIdsReport { schema_version, snapshot, transition: (), baseline, allow_vacuous };
            return Self::RuleIds(report);
        }
        let inner = if model.is_temporal && is_check {
            InnerReport::Extended(ExtendedReport::new(report, 11))
        } else if !model.redactions.is_empty() {
            InnerReport::Extended(ExtendedReport::new(report, 9))
        } else if is_check {
            let snapshot = JsonCheck::new(report, PlainVerdict::new);
            InnerReport::Snapshot(SnapshotReport { schema_version: Version, snapshot, transition: () })
        } else {
            let envelope = Envelope::new(report, PlainVerdict::new);
            InnerReport::Validation(ValidationReport { schema_version: Version, envelope, transition: () })
        };
        if model.references.is_empty() {
            Self::Unwrapped(inner)
        } else {
            Self::References(ReferenceReport::new(report, inner))
        }
    }
}

/// `gnd validate`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "validation_report", deny_unknown_fields)]
struct ValidationReport<'a> {
    schema_version: Version<3>,
    #[serde(flatten)]
    envelope: Envelope<'a, PlainVerdict<'a>>,
    transition: (),
}

/// `gnd check`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "snapshot_report", deny_unknown_fields)]
struct SnapshotReport<'a> {
    schema_version: Version<7>,
    #[serde(flatten)]
    snapshot: JsonCheck<'a, PlainVerdict<'a>>,
    transition: (),
}

/// `gnd check` with `--rule-ids`, `--baseline` or `--allow-vacuous`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "rule_ids_report", deny_unknown_fields)]
struct RuleIdsReport<'a> {
    schema_version: Version<15>,
    #[serde(flatten)]
    snapshot: JsonCheck<'a, IdentifiedVerdict<'a>>,
    transition: (),
    baseline: Option<BaselineBlock<'a>>,
    allow_vacuous: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "baseline", deny_unknown_fields)]
struct BaselineBlock<'a> {
    /// The base's path, as it was given.
    population: &'a str,
    /// Of the exact bytes that were read.
    #[schemars(pattern("^[0-9a-f]{64}$"))]
    population_sha256: &'a str,
    #[serde(flatten)]
    keys: KeyCounts,
}

/// The constant `N`.
struct Version<const N: u8>;

impl<const N: u8> Serialize for Version<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(N)
    }
}

impl<const N: u8> JsonSchema for Version<N> {
    fn schema_name() -> Cow<'static, str> {
        format!("version_{N}").into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "const": N })
    }
}
