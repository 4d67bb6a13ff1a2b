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
    pub concealment: Concealment,
    pub plan: RulePlan,
}

/// The redacted roles, as `fact_type.role`, that a rule's rows are declared to come from.
#[derive(Debug)]
pub enum Concealment {
    /// If there are any, no row is shown.
    Whole(Vec<String>),
    /// For each column. The others are shown.
    Columns(Vec<Vec<String>>),
}

impl Concealment {
    pub fn of_column(&self, column: usize) -> &[String] {
        match self {
            Self::Whole(roles) => roles,
            Self::Columns(columns) => columns.get(column).map_or(&[], Vec::as_slice),
        }
    }
}

impl Rule {
    /// The name that a baseline knows the rule by.
    pub fn address(&self) -> String {
        self.id.as_ref().map_or_else(|| self.position.clone(), |id| format!("constraint:{id}"))
    }
}
