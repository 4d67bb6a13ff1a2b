//! `textual` and `anchored`: constraints that load, and that facts alone cannot decide.

use gnd_core::{Diagnostics, ErrorCode};
use gnd_document::{Definitions, Event, Filled, Node, NonEmpty, Shape, Spanned, keywords, records};
use gnd_engine::Reason;
use serde_json::{Value as Json, json};

use crate::model::compiler::{ModelPlanner, Obligation};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;
use crate::model::primitive::Primitive;

keywords! { pub(super) enum Language as "formal language" { Natural = "natural", Forml2 = "forml2" } }
keywords! {
    pub(super) enum Recogniser as "recogniser" {
        Integer = "integer",
        Decimal = "decimal",
        Percent = "percent",
        Date = "iso-8601-date",
    }
}

records! {
    pub(super) struct Textual {
        /// The rule, in prose.
        expression: Filled,
        formal_language: Option<Language>,
        formal_expression: Option<TextOrNull>,
    }

    pub(super) struct Anchored {
        /// The role whose values must be found in a source document. Without it, every role.
        role: Option<Mentioned>,
        /// How the document may spell the role's values.
        recognise: Option<Spanned<NonEmpty<Spanned<Recogniser>>>>,
    }
}

impl Family for Textual {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let why = "a rule in prose cannot be judged by a program";
        compiler.unchecked_if(&[], Reason::TextualNotMechanical, why);
        let statement = self.expression.0.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(Obligation::new(format!("\"{statement}\""), compiler.plan.union(0, [])))
    }
}

impl Family for Anchored {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        const CODE: ErrorCode = ErrorCode::SemanticAnchoredInvalid;
        let (vocabulary, host) = (compiler.vocabulary, compiler.host?);
        let role = match &self.role {
            Some(name) => Some(vocabulary.role(host, name, CODE, compiler.errors)?),
            None => None,
        };
        if let (Some(recognisers), None) = (&self.recognise, role) {
            let message = "`recognise` needs a `role`";
            compiler.error(ErrorCode::ShapeMissingKey, recognisers.span, message, "name the role it is for");
        }
        let mut seen = [false; Recogniser::WORDS.len()];
        for (recogniser, role) in self.recognise.iter().flat_map(|all| all.iter()).zip(role.iter().cycle()) {
            let (word, player) = (recogniser.word(), vocabulary.player(*role));
            if std::mem::replace(&mut seen[recogniser.value as usize], true) {
                let message = format!("`{word}` is given twice");
                compiler.error(ErrorCode::ShapeDuplicate, recogniser.span, message, "remove one");
            } else if !player.is_unknown
                && !player.primitive.is_some_and(|primitive| recogniser.fits(primitive))
            {
                let message = format!("`{word}` cannot recognise a value of {}", player.name);
                compiler.error(CODE, recogniser.span, message, "remove it, or change the type's primitive");
            }
        }
        let roles: Vec<_> =
            vocabulary.roles(host).filter(|&each| role.is_none_or(|role| role == each)).collect();
        compiler.declarations.anchored_roles.extend(&roles);
        compiler.unchecked_if_opaque(roles);
        compiler.unchecked_if(&[], Reason::AnchorSidecarAbsent, "gnd does not read source documents");
        let what = role.map_or_else(
            || format!("value in {}", vocabulary.spoken(host)),
            |role| vocabulary.spoken_role(role),
        );
        let statement = format!("each {what} must be found in the source document");
        Some(Obligation::new(statement, compiler.facts(host)))
    }
}

impl Recogniser {
    fn fits(self, primitive: Primitive) -> bool {
        match self {
            Self::Integer => primitive == Primitive::Integer,
            Self::Decimal => matches!(primitive, Primitive::Float | Primitive::Number),
            Self::Percent => primitive.is_numeric(),
            Self::Date => primitive == Primitive::Date,
        }
    }
}

#[derive(Debug)]
pub(super) struct TextOrNull;

impl Shape for TextOrNull {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        if matches!(node.event(), Event::Null) {
            Some(Self)
        } else {
            String::decode(node, errors).map(|_| Self)
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": ["string", "null"] })
    }
}
