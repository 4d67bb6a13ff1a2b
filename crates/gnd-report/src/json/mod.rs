//! The report for programs. Each version is a closed set of fields, and none ever changes.

mod envelope;
mod rows;
mod verdict;

use std::borrow::Cow;
use std::io::{self, Write};

use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use self::envelope::{Envelope, Snapshot};
use self::verdict::{IdentifiedVerdict, PlainVerdict};
use crate::Report;
use crate::report::KeyCounts;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &AnyReport::new(report))?;
    writeln!(out)
}

pub fn schema() -> serde_json::Value {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .with_transform(RestrictFormats::default())
        .into_generator()
        .into_root_schema_for::<AnyReport<'_>>()
        .into()
}

/// What `gnd check` and `gnd validate` print with `--format json`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "gnd report")]
enum AnyReport<'a> {
    Validation(ValidationReport<'a>),
    Snapshot(SnapshotReport<'a>),
    RuleIds(RuleIdsReport<'a>),
}

impl<'a> AnyReport<'a> {
    fn new(report: &'a Report) -> Self {
        if report.request.population.is_none() {
            return Self::Validation(ValidationReport {
                schema_version: Version,
                envelope: Envelope::new(report, PlainVerdict::new),
            });
        }
        if !report.request.rule_ids {
            return Self::Snapshot(SnapshotReport {
                schema_version: Version,
                snapshot: Snapshot::new(report, PlainVerdict::new),
            });
        }
        let baseline = report.judgement().and_then(|judgement| {
            let baseline = judgement.baseline.as_ref()?;
            Some(BaselineBlock {
                population: &baseline.population,
                population_sha256: &baseline.sha256,
                keys: judgement.key_counts(),
            })
        });
        let (snapshot, allow_vacuous) =
            (Snapshot::new(report, IdentifiedVerdict::new), report.request.allow_vacuous);
        Self::RuleIds(RuleIdsReport { schema_version: Version, snapshot, baseline, allow_vacuous })
    }
}

/// `gnd validate`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "validation_report", deny_unknown_fields)]
struct ValidationReport<'a> {
    schema_version: Version<3>,
    #[serde(flatten)]
    envelope: Envelope<'a, PlainVerdict<'a>>,
}

/// `gnd check`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "snapshot_report", deny_unknown_fields)]
struct SnapshotReport<'a> {
    schema_version: Version<7>,
    #[serde(flatten)]
    snapshot: Snapshot<'a, PlainVerdict<'a>>,
}

/// `gnd check` with `--rule-ids`, `--baseline` or `--allow-vacuous`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "rule_ids_report", deny_unknown_fields)]
struct RuleIdsReport<'a> {
    schema_version: Version<15>,
    #[serde(flatten)]
    snapshot: Snapshot<'a, IdentifiedVerdict<'a>>,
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
