//! The `population` map: where the facts came from, and which fact types they are complete for.

use crate::model::Model;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Facts, Span};
use gnd_document::{Filled, Spanned, Within, keywords, records};

pub(super) type FormatVersion = Within<1, 2>;

keywords! {
    pub(super) enum Producer as "source" {
        AgentOutput = "agent-output",
        Synthetic = "synthetic",
        Fixture = "fixture",
        ToolOutput = "tool-output",
    }
}
keywords! { pub(super) enum Label as "label" { Conforming = "conforming", Boundary = "boundary", Violating = "violating" } }

records! {
    pub(super) struct Preamble {
        /// The model that this was written for. It is never opened.
        model: Filled,
        /// Must equal the model's `model_id`, if both have one.
        model_id: Option<Spanned<Filled>>,
        /// What wrote the file.
        source: Producer,
        /// The tool's name. Only with `source: tool-output`.
        producer: Option<Spanned<Filled<200>>>,
        /// The outcome that the author expects. Never checked.
        label: Option<Label>,
        /// The fact types of which no fact is left out.
        covers: Option<Vec<Spanned<String>>>,
    }
}

impl Preamble {
    /// Checks the header against the model, and marks the covered tables complete.
    pub(super) fn apply(&self, span: Span, model: &Model, facts: &mut Facts, errors: &mut Diagnostics) {
        if let Some(producer) = self.producer.as_ref().filter(|_| self.source != Producer::ToolOutput) {
            let message = "only `source: tool-output` has a `producer`";
            let error = Diagnostic::error(ErrorCode::ShapeUnknownKey, producer.span, message);
            errors.push(error.help("remove it, or change the source"));
        }
        match (&model.id, &self.model_id) {
            (Some(id), Some(claimed)) if *id != claimed.0 => {
                let message =
                    format!("this population is for the model {}, not {}", quoted(&claimed.0), quoted(id));
                let error = Diagnostic::error(ErrorCode::PopulationModelIdMismatch, claimed.span, message);
                errors.push(error.help("check it against its own model, or write it again for this one"));
            }
            (Some(id), None) => {
                let message = "nothing shows that this population is for this model";
                let warning = Diagnostic::warning(ErrorCode::PopulationModelIdAbsent, span, message);
                errors.push(warning.help(format!("add `model_id` with the value {}", quoted(id))));
            }
            _ => {}
        }
        for name in self.covers.iter().flatten() {
            match model.vocabulary.find_fact_type(name) {
                Some(fact_type) if std::mem::replace(&mut facts.0[fact_type.table().0].complete, true) => {
                    let message = format!("{} is given twice", quoted(name));
                    let error = Diagnostic::error(ErrorCode::PopulationDuplicateCovers, name.span, message);
                    errors.push(error.help("remove one"));
                }
                Some(_) => {}
                None => errors.push_error_with(|| {
                    unknown_fact_type(ErrorCode::PopulationUnknownCovers, name, name.span, model)
                }),
            }
        }
    }
}

pub(super) fn unknown_fact_type(code: ErrorCode, name: &str, span: Span, model: &Model) -> Diagnostic {
    let known = model.vocabulary.fact_types.iter().map(|fact_type| fact_type.id.as_str());
    Diagnostic::error(code, span, format!("the model has no fact type {}", quoted(name))).suggest(name, known)
}
