use gnd_core::Pool;
use gnd_engine::{Novelty, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::rows::{JsonRows, LoopsAs};
use crate::Verdict;
use crate::message::message;
use crate::report::Grade;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "verdict", deny_unknown_fields)]
pub(super) struct PlainVerdict<'a> {
    /// The rule's position in the model.
    constraint_ref: &'a str,
    constraint_type: &'static str,
    #[schemars(extend("enum" = ["alethic", "deontic"]))]
    modality: &'static str,
    source: &'static str,
    status: &'static str,
    verdict: Grade,
    /// For people. Its wording may change.
    message: String,
    offending_facts: JsonRows<'a>,
    /// Why the rule is unchecked.
    reason_code: Option<&'static str>,
}

impl<'a> PlainVerdict<'a> {
    pub(super) fn new(verdict: &'a Verdict, pool: &'a Pool) -> Self {
        let Verdict { rule, finding, .. } = verdict;
        let reason_code =
            if let Status::Unchecked { reason, .. } = finding.status { Some(reason.code()) } else { None };
        Self {
            constraint_ref: &rule.position,
            constraint_type: rule.kind,
            modality: rule.modality.word(),
            source: rule.source,
            status: rule.status,
            verdict: verdict.grade(),
            message: message(verdict, pool),
            offending_facts: JsonRows { verdict, pool, loops: LoopsAs::OneCycle },
            reason_code,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "rule_ids_verdict", deny_unknown_fields)]
pub(super) struct IdentifiedVerdict<'a> {
    #[serde(flatten)]
    plain: PlainVerdict<'a>,
    /// `constraint:<id>`, or the position of a rule without an id.
    address: String,
    #[schemars(extend("enum" = ["declared-id", "positional"]))]
    addressing: &'static str,
    remedy: Option<&'a str>,
    /// Null unless there is a baseline and the rule is broken.
    novelty: Option<JsonNovelty>,
    /// One mark for each of `offending_facts`. Null when `novelty` is.
    row_novelty: Option<Vec<JsonNovelty>>,
}

impl<'a> IdentifiedVerdict<'a> {
    pub(super) fn new(verdict: &'a Verdict, pool: &'a Pool) -> Self {
        let mut plain = PlainVerdict::new(verdict, pool);
        plain.offending_facts.loops = LoopsAs::EveryEdge;
        let comparison = verdict.comparison().filter(|comparison| comparison.novelty.is_some());
        Self {
            plain,
            address: verdict.rule.address(),
            addressing: if verdict.rule.id.is_some() { "declared-id" } else { "positional" },
            remedy: verdict.rule.remedy.as_deref(),
            novelty: comparison.and_then(|comparison| comparison.novelty).map(JsonNovelty::from),
            row_novelty: comparison
                .map(|comparison| comparison.rows.iter().flatten().map(|&row| row.into()).collect()),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "novelty")]
enum JsonNovelty {
    New,
    Standing,
}

impl From<Novelty> for JsonNovelty {
    fn from(novelty: Novelty) -> Self {
        match novelty {
            Novelty::New => Self::New,
            Novelty::Standing => Self::Standing,
        }
    }
}
