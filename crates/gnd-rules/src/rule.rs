use gnd_core::{Span, Value};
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
    pub span: Span,
    pub kind: &'static str,
    pub modality: Modality,
    pub source: &'static str,
    pub status: &'static str,
    pub remedy: Option<String>,
    /// What it demands, as a sentence without a full stop.
    pub statement: String,
    pub concealment: Concealment,
    pub plan: RulePlan,
    /// In a rule file, the name of the facts that it is `in`.
    pub facts: Option<String>,
    /// Its file and its line, if it is written in another file than the one that was checked.
    pub place: Option<(String, u32)>,
}

/// What a drawing of a `layers` rule needs.
#[derive(Debug)]
pub struct LayerDrawing {
    /// Each layer's level and name, from the top.
    pub names: Vec<(usize, String)>,
    /// The position of the layer of each node that is in one.
    pub of_node: foldhash::HashMap<Value, usize>,
    /// The columns of an offending edge that hold its chain, if it is part of one.
    pub chain: std::ops::Range<usize>,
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
    /// What people call it.
    pub fn name(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.position)
    }

    /// The name that a baseline knows the rule by.
    pub fn address(&self) -> String {
        self.id.as_ref().map_or_else(|| self.position.clone(), |id| format!("constraint:{id}"))
    }

    /// One that must hold, as a user has stated it, with nothing to conceal.
    pub fn new(position: String, span: Span, kind: &'static str, statement: String, plan: RulePlan) -> Self {
        Self {
            id: None,
            position,
            span,
            kind,
            modality: Modality::Alethic,
            source: "user-supplied",
            status: "confirmed",
            remedy: None,
            place: None,
            statement,
            concealment: Concealment::Whole(Vec::new()),
            plan,
            facts: None,
        }
    }
}
