//! Comparisons of two terms, and of a term with a list.

use gnd_core::calendar::day_number;
use gnd_core::words::listed;
use gnd_core::{Diagnostics, ErrorCode, Phrase, Scalar, Span};
use gnd_document::{Definitions, Literal, Node, NonEmpty, Shape, Spanned, decode_keyword, keywords, records};
use gnd_engine::{Collation, Comparator, Condition, Reason, Variable};
use serde_json::{Value as Json, json};

use super::atom::{Variables, check_spelling, variable_name};
use super::term::{TermSort, TermSyntax, TypedTerm, plain_primitive};
use crate::model::compiler::ModelPlanner;
use crate::model::primitive::Primitive;

keywords! {
    pub(in crate::model) enum Relationship as "operator" {
        Less = "<",
        AtMost = "<=",
        Equal = "=",
        AtLeast = ">=",
        Greater = ">",
        Unequal = "!=",
    }
}

impl Relationship {
    pub(in crate::model) fn comparator(self) -> Comparator {
        match self {
            Self::Less => Comparator::Less,
            Self::AtMost => Comparator::AtMost,
            Self::Equal => Comparator::Equal,
            Self::AtLeast => Comparator::AtLeast,
            Self::Greater => Comparator::Greater,
            Self::Unequal => Comparator::Unequal,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::model) enum TermOperator {
    Compare(Relationship),
    In,
    NotIn,
}

impl TermOperator {
    fn words() -> Vec<&'static str> {
        [Relationship::WORDS, &["in", "not in"]].concat()
    }
}

impl Shape for TermOperator {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let words = Self::words();
        match words[decode_keyword(node, "operator", &words, errors)?] {
            "in" => Some(Self::In),
            "not in" => Some(Self::NotIn),
            _ => Relationship::decode(node, errors).map(Self::Compare),
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "enum": Self::words() })
    }
}

#[derive(Debug)]
pub(in crate::model) enum Right {
    Term(TermSyntax),
    List(NonEmpty<Spanned<Literal<'static>>>),
}

impl Shape for Right {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        if node.items().is_some() {
            Shape::decode(node, errors).map(Self::List)
        } else {
            Shape::decode(node, errors).map(Self::Term)
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [TermSyntax::schema(definitions), <NonEmpty<Literal<'_>>>::schema(definitions)] })
    }
}

records! {
    pub(in crate::model) struct ComparisonSyntax {
        operator: TermOperator,
        left: TermSyntax,
        /// A term or, after `in` and `not in`, a list of literals of one type.
        right: Spanned<Right>,
    }
}

/// Where a comparison stands, which decides how it is typed and what it can put in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::model) enum Setting {
    Consequent,
    Filter,
    Exists,
    Derivation,
    /// A derivation's filter, after its aggregate.
    Reduction,
}

impl Setting {
    /// Whether every term needs one known primitive, and none may be a date term.
    fn is_strict(self) -> bool {
        !matches!(self, Self::Consequent | Self::Filter)
    }
}

pub(in crate::model) struct TermComparison {
    /// Its columns are the variables of the scope.
    pub(in crate::model) condition: Condition,
    pub(in crate::model) phrase: Phrase,
    pub(in crate::model) variables: Vec<Variable>,
    /// Whether some numbers leave a term without a value.
    pub(in crate::model) is_partial: bool,
    pub(in crate::model) is_temporal: bool,
}

impl ComparisonSyntax {
    pub(in crate::model) fn resolve(
        &self,
        compiler: &mut ModelPlanner<'_>,
        scope: &Variables,
        setting: Setting,
    ) -> Option<TermComparison> {
        let (unbound, mismatch) = match setting {
            Setting::Exists => (
                [ErrorCode::SemanticGuardedExistsWhereBound, ErrorCode::SemanticGuardedExistsRange],
                ErrorCode::SemanticGuardedExistsWhereType,
            ),
            Setting::Derivation => (
                [ErrorCode::SemanticDerivationTermUnbound, ErrorCode::SemanticTermUnbound],
                ErrorCode::SemanticTermComparisonType,
            ),
            Setting::Reduction => {
                ([ErrorCode::SemanticAggregateWhereScope; 2], ErrorCode::SemanticTermComparisonType)
            }
            _ => (
                [ErrorCode::SemanticGuardedConsequentGround, ErrorCode::SemanticTermUnbound],
                ErrorCode::SemanticGuardedComparisonType,
            ),
        };
        let left = self.left.resolve(compiler, scope, unbound);
        let comparison = match (self.operator, &self.right.value) {
            (TermOperator::Compare(operator), Right::Term(term)) => {
                let right = term.resolve(compiler, scope, unbound);
                compare(compiler, [left?, right?], operator, setting, mismatch)?
            }
            (TermOperator::In, Right::List(list)) => membership(compiler, left?, list, true, mismatch)?,
            (TermOperator::NotIn, Right::List(list)) => membership(compiler, left?, list, false, mismatch)?,
            _ => {
                let help = "use `in` or `not in` with a list, and any other operator with one term";
                let message = "this does not suit the operator";
                compiler.error(ErrorCode::ShapeType, self.right.span, message, help);
                return None;
            }
        };
        if comparison.variables.is_empty()
            && (setting == Setting::Filter || matches!(self.right.value, Right::List(_)))
        {
            let message = "this comparison has no variable, so it is the same for every binding";
            compiler.error(mismatch, self.left.span, message, "a variable starts with `$`");
        }
        Some(comparison)
    }
}

fn compare(
    compiler: &mut ModelPlanner<'_>,
    [left, right]: [TypedTerm; 2],
    operator: Relationship,
    setting: Setting,
    mismatch: ErrorCode,
) -> Option<TermComparison> {
    let sides = [&left, &right];
    let span = Span { start: left.span.start.min(right.span.start), end: left.span.end.max(right.span.end) };
    let is_exact = setting.is_strict() || sides.iter().any(|side| matches!(side.sort, TermSort::Computed(_)));
    sides.iter().filter(|_| setting.is_strict()).for_each(|side| side.refuse_temporal(compiler));
    let is_temporal = sides.iter().any(|side| side.is_temporal());
    let collation = if is_exact {
        let primitives = sides.map(|side| side.settled(compiler, mismatch));
        check_agreement(compiler, [primitives[0]?, primitives[1]?], span, mismatch)?;
        if primitives[0] == Some(Primitive::DateTime) {
            Collation::AllMoments
        } else {
            Collation::TextsAndBooleans
        }
    } else {
        check_loosely(compiler, sides, span, mismatch)?;
        let [a, b] = sides.map(first_primitive);
        let borrowed = [a.or(b).flatten(), b.or(a).flatten()];
        for (side, primitive) in sides.into_iter().zip(borrowed) {
            if let (Setting::Filter, TermSort::Literal(literal), Some(primitive)) =
                (setting, &side.sort, primitive)
            {
                check_spelling(compiler, literal, side.span, primitive, mismatch)?;
            }
        }
        let otherwise = if setting == Setting::Filter { Collation::Texts } else { Collation::NumbersOnly };
        Primitive::calendar_order(borrowed).unwrap_or(otherwise)
    };
    let primitives = sides.map(TypedTerm::known_primitive);
    let left = left.meeting(primitives[1], compiler);
    let right = right.meeting(primitives[0], compiler);
    let [left, right] = [left, right].map(|side| if is_temporal { side.with_day_numbers() } else { side });
    let variables = [left.term.columns(), right.term.columns()].concat();
    let is_partial = left.term.is_partial() || right.term.is_partial();
    let may_misfit = !is_exact && setting == Setting::Consequent;
    let condition = match may_misfit && (misfits(&left, &right) || misfits(&right, &left)) {
        true => Condition::Undecidable(Reason::LiteralTypeAmbiguous),
        false => Condition::Compare(left.term, operator.comparator(), right.term, collation),
    };
    let phrase = left.phrase.words(format!(" {} ", operator.word())).then(right.phrase);
    Some(TermComparison { condition, phrase, variables, is_partial, is_temporal })
}

fn membership(
    compiler: &mut ModelPlanner<'_>,
    left: TypedTerm,
    list: &[Spanned<Literal<'static>>],
    is_in: bool,
    mismatch: ErrorCode,
) -> Option<TermComparison> {
    let first = plain_primitive(list.first()?);
    let primitive = left.known_primitive().unwrap_or(first);
    let members = compiler.all(list, |compiler, member| {
        if variable_name(member).is_some() {
            let message = "a variable cannot stand in this list";
            compiler.error(mismatch, member.span, message, "list literals of one type");
            return None;
        }
        check_spelling(compiler, member, member.span, primitive, mismatch)?;
        let day = member.as_text().and_then(day_number).filter(|_| left.is_temporal());
        Some(match day {
            Some(day) => compiler.pool.intern(&Scalar::Number(day.into())),
            None => compiler.literal(member, Some(primitive)),
        })
    })?;
    let (variables, is_partial, is_temporal) =
        (left.term.columns(), left.term.is_partial(), left.is_temporal());
    let is_member = Condition::OneOf(left.term, members.into_iter().collect());
    let (condition, verb) = if is_in { (is_member, "is") } else { (!is_member, "is not") };
    let phrase =
        left.phrase.words(format!(" {verb} {}", listed(list.iter().map(|member| member.scalar()), "or")));
    Some(TermComparison { condition, phrase, variables, is_partial, is_temporal })
}

fn check_agreement(
    compiler: &mut ModelPlanner<'_>,
    [left, right]: [Primitive; 2],
    span: Span,
    code: ErrorCode,
) -> Option<()> {
    if !left.agrees_with(right) {
        let message = format!("a {} cannot be compared with a {}", left.word(), right.word());
        compiler.error(code, span, message, "compare values of one primitive");
    }
    left.agrees_with(right).then_some(())
}

/// Without functions, a type that the model leaves open is let through, and text may spell a date.
fn check_loosely(
    compiler: &mut ModelPlanner<'_>,
    sides: [&TypedTerm; 2],
    span: Span,
    code: ErrorCode,
) -> Option<()> {
    let mut primitives = Vec::new();
    for side in sides {
        if let TermSort::Variable(sites) = &side.sort {
            primitives.extend(sites.iter().flatten());
        }
    }
    for side in sides {
        if let TermSort::Literal(literal) = &side.sort {
            let is_spelt_as_text = |primitive: &Primitive| {
                matches!(primitive, Primitive::Binary | Primitive::Date | Primitive::DateTime)
            };
            let borrowed = primitives
                .first()
                .copied()
                .filter(|primitive| literal.as_text().is_some() && is_spelt_as_text(primitive));
            primitives.push(borrowed.unwrap_or_else(|| plain_primitive(literal)));
        }
    }
    primitives.windows(2).try_for_each(|pair| check_agreement(compiler, [pair[0], pair[1]], span, code))
}

/// For a variable, the primitive of the first role that it stands in.
fn first_primitive(side: &TypedTerm) -> Option<Option<Primitive>> {
    if let TermSort::Variable(sites) = &side.sort { sites.first().copied() } else { None }
}

/// Whether `literal` is one that cannot be read as a value of `variable`.
fn misfits(variable: &TypedTerm, literal: &TypedTerm) -> bool {
    match (first_primitive(variable), &literal.sort) {
        (Some(primitive), TermSort::Literal(literal)) => {
            !primitive.is_some_and(|primitive| primitive.admits(literal))
        }
        _ => false,
    }
}
