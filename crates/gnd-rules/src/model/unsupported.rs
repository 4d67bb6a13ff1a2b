//! Parts of the model language that this version cannot judge. A model that uses one is refused.

use gnd_core::{Diagnostic, Diagnostics, Span};

use super::primitive::Primitive;
use super::syntax::{DerivationRule, Document};

pub(super) fn unsupported(feature: &str, span: Span) -> Diagnostic {
    Diagnostic::error("model:unsupported", span, format!("{feature} are not supported"))
        .help("remove this from the model: a check that ignored it could pass wrongly")
}

pub(super) fn refuse(document: &Document, errors: &mut Diagnostics) {
    for primitive in document.object_types.iter().filter_map(|object_type| object_type.primitive.as_ref()) {
        if primitive.value == Primitive::Duration {
            errors.push(unsupported("temporal terms", primitive.span));
        }
    }
    for fact_type in &document.fact_types {
        if let Some(rule) = &fact_type.derivation_rule
            && matches!(rule.value, DerivationRule::Structured)
        {
            errors.push(unsupported("structured derivations", rule.span));
        }
        let marks = fact_type.roles.iter().map(|role| &role.redact).chain([&fact_type.redact]).flatten();
        marks
            .filter(|mark| mark.value)
            .for_each(|mark| errors.push(unsupported("redaction policies", mark.span)));
    }
    if let Some(references) =
        document.reference_populations.as_ref().filter(|references| !references.is_empty())
    {
        errors.push(unsupported("reference populations", references.span));
    }
}
