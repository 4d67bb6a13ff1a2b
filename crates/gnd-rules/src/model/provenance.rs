//! Where a rule came from, and what each origin has to show.

use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::{FreeMap, Spanned, keywords, records};

use crate::Modality;

keywords! {
    pub(super) enum SourceKind as "source" {
        Explicit = "explicit",
        Sample = "sample",
        CommonSense = "common-sense",
        LlmInferred = "llm-inferred",
        UserSupplied = "user-supplied",
        Imported = "imported",
        Induced = "induced",
    }
}
keywords! { pub(super) enum Status as "status" { Proposed = "proposed", Confirmed = "confirmed", Rejected = "rejected" } }

records! {
    pub(super) struct Origin {
        /// Who or what proposed this.
        source: SourceKind,
        status: Spanned<Status>,
        /// Why it holds. Never shown in a report.
        rationale: Option<String>,
        /// Evidence for the source. Every source but `induced` needs it.
        provenance: Option<Spanned<FreeMap>>,
    }
}

impl Origin {
    /// `span` is the element that this is the origin of.
    pub(super) fn check(&self, span: Span, errors: &mut Diagnostics) {
        use SourceKind::*;
        let source = self.source.word();
        let needs = |key: &str| format!("`source: {source}` needs the key `{key}`");
        let missing = |key: &str, span: Span| Diagnostic::error(ErrorCode::ShapeMissingKey, span, needs(key));
        if self.rationale.is_none() && matches!(self.source, Sample | CommonSense | LlmInferred) {
            errors.push(missing("rationale", span).help("add a sentence that says why this holds"));
        }
        match &self.provenance {
            Some(provenance) => self.check_evidence(provenance, errors),
            None if self.source == Induced => {}
            None => {
                errors.push(missing("provenance", span).help("add a map, such as `provenance: { note: … }`"))
            }
        }
        let (message, help) = match (self.status.value, self.source) {
            (Status::Rejected, _) => {
                ("a rejected element cannot stand here".into(), "move it to `rejected_proposals`")
            }
            (Status::Proposed, Explicit | UserSupplied) => {
                (format!("`source: {source}` cannot be merely proposed"), "write `status: confirmed`")
            }
            _ => return,
        };
        errors.push(Diagnostic::error(ErrorCode::SemanticStatusSource, self.status.span, message).help(help));
    }

    fn check_evidence(&self, provenance: &Spanned<FreeMap>, errors: &mut Diagnostics) {
        let is_confirmed = self.status.value == Status::Confirmed;
        let keys: &[(&str, bool)] = match self.source {
            SourceKind::LlmInferred => &[("rationale_world_fact", true)],
            SourceKind::CommonSense => &[("library_entry", true), ("matched_pattern", false)],
            SourceKind::Imported => &[
                ("framework", true),
                ("artifact", true),
                ("commit", true),
                ("sha256", true),
                ("anchor", true),
                ("reviewed_in", is_confirmed),
            ],
            _ => &[],
        };
        for &(key, is_required) in keys {
            let given = provenance.0.iter().find(|(name, _)| name == key).map(|(_, text)| text.as_deref());
            let code = match given {
                None if is_required => ErrorCode::ShapeMissingKey,
                Some(None | Some("")) => ErrorCode::ShapeType,
                Some(Some(text))
                    if text.trim().is_empty() && is_required && self.source == SourceKind::Imported =>
                {
                    if key == "reviewed_in" {
                        ErrorCode::SemanticImportedConfirmedReviewed
                    } else {
                        ErrorCode::SemanticImportedProvenance
                    }
                }
                _ => continue,
            };
            let message = format!("`source: {}` needs `{key}` in its provenance", self.source.word());
            errors.push(
                Diagnostic::error(code, provenance.span, message).help(format!("give `{key}` some text")),
            );
        }
    }

    /// Warns of a guess that nobody confirmed and that could still fail a check.
    pub(super) fn check_modality(
        &self,
        modality: &Spanned<Modality>,
        code: ErrorCode,
        errors: &mut Diagnostics,
    ) {
        let is_guess = matches!(self.source, SourceKind::LlmInferred | SourceKind::CommonSense);
        if is_guess && self.status.value == Status::Proposed && modality.value == Modality::Alethic {
            let message =
                format!("this rule can fail a check, but is only proposed by `{}`", self.source.word());
            errors.push(
                Diagnostic::warning(code, modality.span, message).help("confirm it, or make it `deontic`"),
            );
        }
    }
}
