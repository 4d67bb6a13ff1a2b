//! What all constraints share, and how a `type` picks the family that reads the rest.

use std::fmt::Debug;

use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::{
    Definitions, Fields, Filled, Node, Record, Shape, Spanned, decode_keyword, keywords, record_schema,
    records,
};
use serde_json::{Value as Json, json};

use super::compiler::{ModelPlanner, Obligation};
use super::families::{HOSTED, TOP_LEVEL};
use super::identifier::Identifier;
use super::provenance::Origin;
use crate::{Modality, Rule};

/// The part of a constraint that depends on its `type`.
pub(super) trait Family: Debug {
    /// Validates the constraint and builds its plan. `None` means that an error was reported.
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation>;
}

/// One `type` of constraint, in one of the two places where constraints stand.
pub(super) struct FamilyRow {
    name: &'static str,
    keys: &'static [&'static str],
    decode: fn(&Fields<'_>, &mut Diagnostics) -> Option<Box<dyn Family>>,
    describe: fn(&mut Json, &mut Definitions),
}

impl FamilyRow {
    pub(super) const fn of<T: Family + Record + 'static>(name: &'static str) -> Self {
        Self {
            name,
            keys: T::KEYS,
            decode: |fields, errors| Some(Box::new(T::from_fields(fields, errors)?)),
            describe: T::describe,
        }
    }
}

keywords! { enum Owner as "owner" { Candidate = "candidate", Reference = "reference", Host = "host" } }
keywords! {
    enum Fix as "fix" {
        AddFact = "add-fact",
        ReplaceFact = "replace-fact",
        DeleteFact = "delete-fact",
        ReplaceArtifact = "replace-artifact",
    }
}

records! {
    struct Common {
        /// A stable name. Without one, the rule is known by its position.
        id: Option<Identifier>,
        /// `alethic` rules must hold; `deontic` ones only warn.
        modality: Spanned<Modality>,
        /// What to do when the rule is broken.
        remedy: Option<Filled<2000>>,
        /// Who repairs a violation. Never checked.
        owner: Option<Owner>,
        /// How a violation may be repaired. Never checked.
        allowed_fixes: Option<Vec<Spanned<Fix>>>,
    }
}

#[derive(Debug)]
pub(super) struct Constraint {
    pub(super) span: Span,
    kind: &'static str,
    /// The two halves fail apart, so that an error in one hides none in the other.
    shared: Option<(Common, Origin)>,
    family: Option<Box<dyn Family>>,
}

impl Constraint {
    pub(super) fn id(&self) -> Option<&Identifier> {
        self.shared.as_ref()?.0.id.as_ref()
    }

    pub(super) fn compile(&self, position: String, mut compiler: ModelPlanner<'_>) -> Option<Rule> {
        let claim = self.family.as_ref().and_then(|family| family.compile(&mut compiler));
        let (common, origin) = self.shared.as_ref()?;
        origin.check(self.span, compiler.errors);
        origin.check_modality(&common.modality, ErrorCode::SemanticModalityPolicy, compiler.errors);
        if self.kind == "textual" && common.modality.value == Modality::Alethic {
            let message = "a `textual` rule is never judged, so while it is `alethic` no check can pass";
            let warning =
                Diagnostic::warning(ErrorCode::SemanticTextualAlethic, common.modality.span, message);
            compiler.errors.push(warning.help("make it `deontic`, or write it as a rule of another type"));
        }
        let mut seen = [false; Fix::WORDS.len()];
        for fix in common.allowed_fixes.iter().flatten() {
            if std::mem::replace(&mut seen[fix.value as usize], true) {
                let message = format!("`{}` is given twice", fix.word());
                compiler.error(ErrorCode::ShapeDuplicate, fix.span, message, "remove one");
            }
        }
        let concealment = compiler.concealment();
        let (statement, plan) = compiler.finish(claim?);
        Some(Rule {
            id: common.id.as_ref().map(|id| id.to_string()),
            modality: common.modality.value,
            source: origin.source.word(),
            status: origin.status.word(),
            remedy: common.remedy.as_ref().map(|remedy| remedy.0.clone()),
            concealment,
            ..Rule::new(position, self.span, self.kind, statement, plan)
        })
    }

    /// `elsewhere` are the kinds of the other place, and `move_it` says how to get there.
    fn decode(
        node: Node<'_>,
        kinds: &[FamilyRow],
        elsewhere: &[FamilyRow],
        move_it: &str,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let _ = node.or_report(node.entries(), "a map", errors)?;
        let names: Vec<&str> = kinds.iter().map(|kind| kind.name).collect();
        let Some(written) = node.get("type") else {
            let error =
                Diagnostic::error(ErrorCode::ShapeMissingKey, node.span(), "the key `type` is missing");
            errors.push(error.suggest("", names));
            return None;
        };
        let named = |kind: &&FamilyRow| Some(kind.name) == written.text();
        // `uniqueness` stands in both places with different keys, so the keys say which one was meant.
        let given_keys = |kind: &FamilyRow| kind.keys.iter().filter(|key| node.get(key).is_some()).count();
        if let Some(other) = elsewhere.iter().find(named)
            && kinds.iter().find(named).is_none_or(|own| given_keys(own) < given_keys(other))
        {
            let message = format!("this `{}` constraint cannot stand here", other.name);
            errors.push(Diagnostic::error(ErrorCode::ShapeMisplaced, written.span(), message).help(move_it));
            return None;
        }
        let kind = &kinds[decode_keyword(written, "constraint type", &names, errors)?];
        let fields = Fields::new(node, &[&["type"], Common::KEYS, Origin::KEYS, kind.keys].concat(), errors)?;
        let shared = Common::from_fields(&fields, errors).zip(Origin::from_fields(&fields, errors));
        Some(Self { span: node.span(), kind: kind.name, shared, family: (kind.decode)(&fields, errors) })
    }

    fn schema(kinds: &[FamilyRow], definitions: &mut Definitions) -> Json {
        let branch = |kind: &FamilyRow| {
            let mut schema = record_schema::<Common>(definitions);
            schema["properties"]["type"] = json!({ "const": kind.name });
            Origin::describe(&mut schema, definitions);
            (kind.describe)(&mut schema, definitions);
            schema
        };
        json!({ "type": "object", "required": ["type"], "anyOf": kinds.iter().map(branch).collect::<Vec<_>>() })
    }
}

/// A constraint under a fact type.
#[derive(Debug)]
pub(super) struct Hosted(pub(super) Constraint);

impl Shape for Hosted {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        Constraint::decode(node, HOSTED, TOP_LEVEL, "move it to the model's top-level `constraints`", errors)
            .map(Self)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        definitions.named("FactTypeConstraint", |definitions| Constraint::schema(HOSTED, definitions))
    }
}

#[derive(Debug)]
pub(super) struct TopLevel(pub(super) Constraint);

impl Shape for TopLevel {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        Constraint::decode(node, TOP_LEVEL, HOSTED, "move it to the `constraints` of its fact type", errors)
            .map(Self)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        definitions.named("TopLevelConstraint", |definitions| Constraint::schema(TOP_LEVEL, definitions))
    }
}
