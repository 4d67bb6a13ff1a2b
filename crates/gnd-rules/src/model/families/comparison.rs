//! `value-comparison`: two roles of a fact or of a join, or a role and a literal, stand in an order.

use gnd_core::{Diagnostics, ErrorCode, Number, Phrase};
use gnd_document::{Definitions, Filled, Literal, Node, Shape, Spanned, record_schema, records};
use gnd_engine::{Collation, Condition, Reason, Relation, RowShape, Term};
use serde_json::{Value as Json, json};

use crate::model::compiler::{ModelPlanner, Obligation, cell};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;
use crate::model::logic::Relationship;
use crate::model::primitive::Primitive;
use crate::model::sequence::{self, RoleRef, Sequence};
use crate::model::vocabulary::RoleId;

records! {
    pub(super) struct FactComparison {
        operator: Relationship,
        role_a: Spanned<ComparedRole>,
        role_b: Spanned<ComparedRole>,
    }

    pub(super) struct JoinComparison {
        operator: Relationship,
        role_a: RoleRef,
        role_b: RoleRef,
    }

    pub(super) struct TaggedOperand {
        /// A role of this fact type. Give this or `literal`.
        role: Option<Mentioned>,
        literal: Option<Literal<'static>>,
    }
}

#[derive(Debug)]
pub(super) enum ComparedRole {
    /// A role if the fact type has one of this name, and otherwise a literal of the other side's type.
    Bare(String),
    Tagged(TaggedOperand),
}

impl Shape for ComparedRole {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        if node.text().is_some() {
            return <Filled>::decode(node, errors).map(|text| Self::Bare(text.0));
        }
        let _ = node.or_report(node.entries(), "a role's name, `{ role: … }` or `{ literal: … }`", errors)?;
        TaggedOperand::decode(node, errors).map(Self::Tagged)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [<Filled>::schema(definitions), record_schema::<TaggedOperand>(definitions)] })
    }
}

enum ComparedSide<'w> {
    Role(RoleId),
    Literal(&'w Literal<'static>),
    Untyped(&'w str),
}

impl Family for FactComparison {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let (vocabulary, host) = (compiler.vocabulary, compiler.host?);
        let [a, b] = [&self.role_a, &self.role_b].map(|operand| resolve(compiler, operand));
        let (role, other, role_is_first) = match (a?, b?) {
            (ComparedSide::Role(a), ComparedSide::Role(b)) => {
                let sequence = Sequence::new(vocabulary, compiler.span, vec![a, b]);
                return Some(compare_roles(compiler, &sequence, self.operator));
            }
            (ComparedSide::Role(role), other) => (role, other, true),
            (other, ComparedSide::Role(role)) => (role, other, false),
            _ => {
                let message = format!("neither side is a role of `{}`", vocabulary[host].id);
                let error =
                    gnd_core::Diagnostic::error(ErrorCode::SemanticStringRef, self.role_a.span, message);
                let written = if let ComparedRole::Bare(name) = &self.role_a.value { name } else { "" };
                compiler
                    .errors
                    .push(error.suggest(written, vocabulary[host].roles.iter().map(|role| &*role.name)));
                return None;
            }
        };
        compiler.vacuous_if_all_empty(&[host]);
        compiler.unchecked_if_opaque([role]);
        let player = vocabulary.player(role);
        let literal = match other {
            ComparedSide::Untyped(text) => {
                if is_clock(text) {
                    let why = format!("`{text}` needs a clock, and a check has none");
                    compiler.unchecked_if(&[], Reason::NoReferenceClock, why);
                }
                read_as(text, player.primitive)
            }
            ComparedSide::Literal(literal) => {
                if !player.primitive.is_some_and(|primitive| primitive.admits(literal)) {
                    let why = format!("{} is not known to be a value of {}", literal.scalar(), player.name);
                    compiler.unchecked_if(&[], Reason::LiteralTypeAmbiguous, why);
                }
                literal.clone()
            }
            ComparedSide::Role(_) => return None,
        };
        let values = compiler.values([role]);
        let values = compiler.plan.distinct(values);
        // The rows show the literal as it is written here, which need not be the spelling that stands for it.
        let mut pairs = compiler.plan.append(values, compiler.pool.intern(&literal.scalar()));
        let mut sides = [Term::Column(0), Term::Literal(compiler.literal(&literal, player.primitive))];
        let mut spoken = [vocabulary.spoken_role(role), literal.scalar().to_string()];
        if !role_is_first {
            pairs = compiler.plan.project(pairs, [1, 0]);
            sides = [sides[1].clone(), Term::Column(1)];
            spoken.reverse();
        }
        require(compiler, pairs, sides, self.operator, [player.primitive; 2]);
        Some(Obligation::new(format!("{} must be {} {}", spoken[0], self.operator.word(), spoken[1]), pairs))
    }
}

impl Family for JoinComparison {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let pair = Sequence::resolve(compiler, compiler.span, [&self.role_a, &self.role_b])?;
        Some(compare_roles(compiler, &pair, self.operator))
    }
}

fn resolve<'w>(
    compiler: &mut ModelPlanner<'_>,
    operand: &'w Spanned<ComparedRole>,
) -> Option<ComparedSide<'w>> {
    let host = compiler.host?;
    match &operand.value {
        ComparedRole::Bare(text) => {
            let position = compiler.vocabulary[host].role_position(text);
            Some(position.map_or(ComparedSide::Untyped(text), |at| ComparedSide::Role(host.role(at))))
        }
        ComparedRole::Tagged(TaggedOperand { role: Some(name), literal: None }) => {
            compiler.host_role(name).map(ComparedSide::Role)
        }
        ComparedRole::Tagged(TaggedOperand { role: None, literal: Some(literal) }) => {
            Some(ComparedSide::Literal(literal))
        }
        ComparedRole::Tagged(_) => {
            let message = "an operand needs exactly one of `role` and `literal`";
            compiler.error(ErrorCode::ShapeOneOf, operand.span, message, "give one of the two");
            None
        }
    }
}

fn compare_roles(compiler: &mut ModelPlanner<'_>, pair: &Sequence, operator: Relationship) -> Obligation {
    let (vocabulary, [a, b]) = (compiler.vocabulary, [pair.roles[0], pair.roles[1]]);
    sequence::add_preconditions_with(compiler, &[pair], Reason::ValuesNotComparable);
    let pairs = pair.distinct_rows(compiler);
    let terms = [0, 1].map(Term::Column);
    require(compiler, pairs, terms, operator, [a, b].map(|role| vocabulary.player(role).primitive));
    sequence::vacuous_pass_if_unjoined(compiler, &[pair], &[pairs]);
    let first = if pair.is_join() { vocabulary.spoken_role(a) } else { vocabulary[a].name.clone() };
    Obligation::new(format!("{first} must be {} {}", operator.word(), vocabulary.spoken_role(b)), pairs)
}

fn require(
    compiler: &mut ModelPlanner<'_>,
    pairs: Relation,
    [left, right]: [Term; 2],
    operator: Relationship,
    primitives: [Option<Primitive>; 2],
) {
    let is_text = |primitive: &Primitive| matches!(primitive, Primitive::String | Primitive::Binary);
    let collation = match Primitive::calendar_order(primitives) {
        Some(calendar) => calendar,
        None if primitives != [None; 2] && primitives.iter().flatten().all(is_text) => Collation::Texts,
        None => Collation::NumbersOnly,
    };
    let holds = Condition::Compare(left, operator.comparator(), right, collation);
    let phrase: Phrase = cell(0).words(format!(" {} ", operator.word())).cell(1);
    compiler.unchecked_if_undecided(pairs, vec![holds.clone()], phrase.clone(), None);
    let broken = compiler.plan.filter(pairs, !holds);
    compiler.offence(broken, RowShape::List(2), phrase.words(" is false"), ["pair is not", "pairs are not"]);
}

fn is_clock(text: &str) -> bool {
    let word = text.trim().to_ascii_uppercase();
    matches!(
        word.strip_suffix("()").unwrap_or(&word),
        "NOW" | "TODAY" | "CURRENT_DATE" | "CURRENT_TIME" | "CURRENT_TIMESTAMP"
    )
}

/// The value of `primitive` that a bare text spells. If it spells none, it stays text.
fn read_as(text: &str, primitive: Option<Primitive>) -> Literal<'static> {
    let digits = text.trim().replace('_', "");
    let integer =
        || digits.parse::<num_bigint::BigInt>().ok().map(|integer| Literal::Integer(integer.into()));
    let float = || digits.parse().ok().and_then(Number::from_f64).map(Literal::Float);
    let typed = match primitive {
        Some(Primitive::Integer | Primitive::Duration) => integer(),
        Some(Primitive::Float | Primitive::Number) => float(),
        Some(Primitive::Boolean) => text.trim().to_ascii_lowercase().parse().ok().map(Literal::Boolean),
        _ => None,
    };
    typed.unwrap_or_else(|| Literal::Text(text.to_owned().into()))
}
