//! A model as it is written, down to its constraints.

use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Number, Span};
use gnd_document::{Definitions, Filled, FreeMap, Node, NonEmpty, Shape, Spanned, Within, keywords, records};
use serde_json::{Value as Json, json};

use super::constraint::{Hosted, TopLevel};
use super::derivation::StructuredRule;
use super::identifier::{Identifier, Mentioned};
use super::operations::Operation;
use super::primitive::Primitive;
use super::reference::ReferenceSyntax;

keywords! { pub(super) enum Kind as "kind" { Entity = "entity", Value = "value" } }
keywords! { pub(super) enum Storage as "storage" { Stored = "stored", Computed = "computed" } }
keywords! {
    pub(super) enum Derivation as "derivation" { Asserted = "asserted", Derived = "derived", Semiderived = "semiderived" }
}
keywords! {
    pub(super) enum ReferenceMode as "reference mode" {
        Popular = "popular",
        UnitBased = "unit-based",
        General = "general",
        External = "external",
    }
}

records! {
    pub(super) struct ModelDocument {
        /// The version of the model language.
        version: Spanned<Within<1, 4>>,
        /// An opaque name, which a population may repeat to say that it belongs to this model.
        model_id: Option<Filled>,
        /// Where the model came from. Never checked.
        source: Option<FreeMap>,
        object_types: Vec<Spanned<ObjectTypeSyntax>>,
        fact_types: Vec<Spanned<FactTypeSyntax>>,
        /// Rules that span fact types, or are about an object type.
        constraints: Option<Vec<TopLevel>>,
        /// Validated, and ignored by a check. From version 2.
        operations: Option<Spanned<Vec<Spanned<Operation>>>>,
        /// Rules that were considered and turned down. Never checked.
        rejected_proposals: Option<Vec<RejectedProposal>>,
        /// Obligations in prose. Never checked.
        deontic_notes: Option<Vec<Note>>,
        /// Fixed facts in files beside the model. From version 4.
        reference_populations: Option<Spanned<Vec<ReferenceSyntax>>>,
    }

    pub(super) struct ObjectTypeSyntax {
        id: Identifier,
        /// The name in readings and messages.
        name: Option<String>,
        description: Option<Description>,
        kind: Kind,
        /// How an entity is identified.
        reference: Option<Spanned<WrittenReference>>,
        /// Required of a value type.
        primitive: Option<Spanned<Primitive>>,
        precision: Option<Number>,
        scale: Option<Number>,
        independent: Option<bool>,
        subtype_of: Option<NonEmpty<Mentioned>>,
        /// Whether a subtype is identified as its supertypes are. Required beside `subtype_of`.
        inherits_reference: Option<bool>,
        derivation: Option<Derivation>,
        derivation_rule: Option<Spanned<DerivationRule>>,
        storage: Option<Storage>,
        provenance: Option<FreeMap>,
    }

    pub(super) struct Description {
        /// What the object type means, for readers.
        summary: String,
    }

    pub(super) struct WrittenReference {
        mode: ReferenceMode,
        /// The identifying value type, for the modes `popular` and `general`.
        value_type: Option<Mentioned>,
        /// For the mode `unit-based`.
        unit: Option<String>,
        /// For the mode `unit-based`.
        measure_type: Option<String>,
    }

    pub(super) struct FactTypeSyntax {
        id: Identifier,
        /// A sentence with one `{Type}` for each role, in order.
        reading: Spanned<Filled>,
        inverse_reading: Option<String>,
        depends_on: Option<Vec<Mentioned>>,
        /// Hides the values of every role in reports.
        redact: Option<bool>,
        /// The number of roles, as a cross-check.
        arity: Option<Spanned<Within<1>>>,
        roles: NonEmpty<RoleSyntax>,
        objectified_as: Option<Mentioned>,
        objectification_independent: Option<bool>,
        derivation: Option<Derivation>,
        derivation_rule: Option<Spanned<DerivationRule>>,
        storage: Option<Storage>,
        /// Facts that illustrate the type. Never checked.
        sample_population: Option<Vec<FreeMap>>,
        /// Rules about this fact type alone.
        constraints: Option<Vec<Hosted>>,
        provenance: Option<FreeMap>,
    }

    pub(super) struct RoleSyntax {
        object_type: Mentioned,
        /// The key of this role in a population's facts.
        role_name: Identifier,
        /// Hides this role's values in reports.
        redact: Option<bool>,
    }

    pub(super) struct Note {
        text: String,
        rationale: Option<String>,
    }
}

impl ModelDocument {
    pub(super) fn ids(&self) -> impl Iterator<Item = &Identifier> {
        let hosted = self.fact_types.iter().flat_map(|fact_type| fact_type.constraints.iter().flatten());
        let constraints =
            hosted.map(|hosted| &hosted.0).chain(self.constraints.iter().flatten().map(|top| &top.0));
        let operations = self.operations.iter().flat_map(|operations| operations.iter());
        (self.object_types.iter().map(|object_type| &object_type.id))
            .chain(self.fact_types.iter().map(|fact_type| &fact_type.id))
            .chain(operations.map(|operation| &operation.id))
            .chain(constraints.filter_map(|constraint| constraint.id()))
    }

    /// Says whether the model is temporal, given its first date `term` if it has one.
    pub(super) fn check_temporal(&self, term: Option<Span>, errors: &mut Diagnostics) -> bool {
        let mut primitives =
            self.object_types.iter().filter_map(|object_type| object_type.primitive.as_ref());
        let duration = primitives.find(|primitive| primitive.value == Primitive::Duration);
        let first = duration.map(|primitive| primitive.span).or(term);
        if first.is_some() && self.version.value.0 < 3 {
            let message = "durations and date terms need model version 3";
            let error = Diagnostic::error(ErrorCode::SemanticTemporalSite, first, message);
            errors.push(error.related(self.version.span, "the version is set here").help("raise `version`"));
        }
        first.is_some()
    }

    pub(super) fn check_version(&self, errors: &mut Diagnostics) {
        let sections = [
            ("operations", 2, self.operations.as_ref().map(|section| section.span)),
            ("reference_populations", 4, self.reference_populations.as_ref().map(|section| section.span)),
        ];
        for (key, since, span) in sections {
            if span.is_some() && self.version.value.0 < since {
                let message = format!("`{key}` needs model version {since}");
                let error = Diagnostic::error(ErrorCode::ShapeVersion, span, message);
                errors.push(
                    error.related(self.version.span, "the version is set here").help("raise `version`"),
                );
            }
        }
    }
}

/// Arguments in the wrong order would otherwise be answered with a list of unknown keys.
pub(super) fn refuse_a_population(root: Node<'_>, errors: &mut Diagnostics) -> Option<()> {
    if root.get("rules").is_some() && root.get("fact_types").is_none() {
        let error =
            Diagnostic::error(ErrorCode::ShapeNotAModel, None, "this file is a rule file, not a model");
        errors.push(error.help("--populations and `gnd coverage` are for models; run `gnd check` on it"));
        return None;
    }
    if root.get("population").is_none() || root.get("fact_types").is_some() {
        return Some(());
    }
    let error = Diagnostic::error(ErrorCode::ShapeNotAModel, None, "this file is a population, not a model");
    errors.push(error.help("name the model first: `gnd check MODEL POPULATION`"));
    None
}

#[derive(Debug)]
pub(super) enum DerivationRule {
    /// A description, which is never evaluated.
    Prose,
    Structured(Box<StructuredRule>),
}

impl Shape for DerivationRule {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        if node.entries().is_some() {
            StructuredRule::decode(node, errors).map(|rule| Self::Structured(Box::new(rule)))
        } else {
            <Filled>::decode(node, errors).map(|_| Self::Prose)
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [<Filled>::schema(definitions), StructuredRule::schema(definitions)] })
    }
}

keywords! { enum Rejected as "status of a rejected proposal" { Rejected = "rejected" } }

/// Any map with `status: rejected` and a `type` or an `id`.
#[derive(Debug)]
pub(super) struct RejectedProposal;

impl Shape for RejectedProposal {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        FreeMap::decode(node, errors)?;
        let names: Vec<Node<'_>> = ["type", "id"].into_iter().filter_map(|key| node.get(key)).collect();
        names.iter().for_each(|&name| _ = String::decode(name, errors));
        match node.get("status") {
            Some(status) if !names.is_empty() => Rejected::decode(status, errors).map(|_| Self),
            _ => {
                let message = "this rejected proposal is incomplete";
                let error = Diagnostic::error(ErrorCode::ShapeMissingKey, node.span(), message);
                errors.push(error.help("give it `status: rejected`, and a `type` or an `id`"));
                None
            }
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({
            "type": "object",
            "properties": { "type": { "type": "string" }, "id": { "type": "string" }, "status": Rejected::schema(definitions) },
            "required": ["status"],
            "anyOf": [{ "required": ["type"] }, { "required": ["id"] }],
        })
    }
}
