use gnd_document::keywords;
use gnd_engine::RulePlan;

keywords! {
    /// Whether a rule must hold (alethic) or only ought to (deontic).
    pub enum Modality as "modality" { Alethic = "alethic", Deontic = "deontic" }
}

/// A validated rule, whatever language it was written in.
#[derive(Debug)]
pub struct Rule {
    pub id: Option<String>,
    /// Where it stands, such as `fact_types[uses].constraints[0]`.
    pub position: String,
    pub kind: &'static str,
    pub modality: Modality,
    pub source: &'static str,
    pub status: &'static str,
    pub remedy: Option<String>,
    /// What it demands, as a sentence without a full stop.
    pub statement: String,
    pub plan: RulePlan,
}

impl Rule {
    /// The name that a baseline knows the rule by.
    pub fn address(&self) -> String {
        self.id.as_ref().map_or_else(|| self.position.clone(), |id| format!("constraint:{id}"))
    }
}
