use gnd_core::{Pool, Scalar};
use gnd_engine::{Offenders, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::rows::JsonRow;
use crate::Verdict;
use crate::message::{message, summary};
use crate::report::Grade;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "derivation_verdict", deny_unknown_fields)]
pub(super) struct DerivationVerdict<'a> {
    derivation_ref: &'a str,
    #[schemars(extend("enum" = ["derived", "semiderived"]))]
    derivation: &'static str,
    #[schemars(extend("const" = "alethic"))]
    modality: &'static str,
    verdict: Grade,
    message: String,
    /// At most one of each kind.
    findings: Vec<DerivationFinding<'a>>,
    reason_code: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "derivation_finding", deny_unknown_fields)]
struct DerivationFinding<'a> {
    #[schemars(extend("enum" = ["derived-extension-incomplete", "derived-extension-unsound"]))]
    kind: &'static str,
    message: String,
    /// One of the facts that are missing, or that do not follow.
    witness: JsonRow<'a>,
}

impl<'a> DerivationVerdict<'a> {
    pub(super) fn new(verdict: &'a Verdict, pool: &'a Pool) -> Self {
        let finding = |part: &'a Offenders| {
            let row = (0..part.rows.len()).min_by_key(|&row| identity(part, row, pool)).unwrap_or(0);
            let kind = ["derived-extension-incomplete", "derived-extension-unsound"][part.offence];
            let message = summary(part, part.rows.len(), pool);
            DerivationFinding { kind, message, witness: JsonRow { verdict, part, row, pool } }
        };
        Self {
            derivation_ref: &verdict.rule.position,
            derivation: verdict.rule.kind,
            modality: verdict.rule.modality.word(),
            verdict: verdict.grade(),
            message: message(verdict, pool),
            findings: verdict.finding.listed().map(finding).collect(),
            reason_code: if let Status::Unchecked { reason, .. } = verdict.finding.status {
                Some(reason.code())
            } else {
                None
            },
        }
    }
}

/// The format's witness is the row whose identity, in this spelling, is least.
fn identity(part: &Offenders, row: usize, pool: &Pool) -> String {
    let token = |value| match pool.scalar(value) {
        Scalar::Boolean(truth) => format!("[\"boolean\",{truth}]"),
        Scalar::Number(number) => {
            let ratio = number.to_ratio();
            format!("[\"number\",[{},{}]]", ratio.numer(), ratio.denom())
        }
        Scalar::Text(text) => format!("[\"string\",{}]", serde_json::Value::from(text)),
        Scalar::Null | Scalar::Opaque => String::new(),
    };
    part.rows.row(row).map(token).collect::<Vec<_>>().join(",")
}
