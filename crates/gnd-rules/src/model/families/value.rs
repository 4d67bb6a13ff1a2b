//! `value`: the values of a type, or of one role, are among some listed ones or lie in ranges.

use std::cmp::Ordering;

use gnd_core::ErrorCode;
use gnd_core::calendar::{parse_date, parse_moment};
use gnd_core::words::listed;
use gnd_document::{Literal, NonEmpty, Spanned, records};
use gnd_engine::{Collation, Comparator, Condition, Reason, RowShape, Term};

use crate::model::compiler::{ModelPlanner, Obligation, cell};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;
use crate::model::primitive::Primitive;
use crate::model::sequence::RoleRef;
use crate::model::vocabulary::ObjectType;

records! {
    pub(super) struct ValueRule {
        object_type: Mentioned,
        /// Narrows the rule to the values of one role.
        role_ref: Option<RoleRef>,
        /// The only values there may be. Give this, `range` or `ranges`.
        allowed: Option<NonEmpty<Literal<'static>>>,
        range: Option<Spanned<Range>>,
        /// A value must lie in at least one.
        ranges: Option<NonEmpty<Spanned<Range>>>,
    }

    pub(super) struct Range {
        min: Option<Spanned<Literal<'static>>>,
        max: Option<Spanned<Literal<'static>>>,
        /// Defaults to true.
        min_inclusive: Option<bool>,
        /// Defaults to true.
        max_inclusive: Option<bool>,
    }
}

impl Family for ValueRule {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let vocabulary = compiler.vocabulary;
        let object_type = compiler.object_type(&self.object_type);
        let role = self.role_ref.as_ref().map(|role| role.resolve(compiler));
        let ranges = match (&self.allowed, &self.range, &self.ranges) {
            (Some(_), None, None) => &[],
            (None, Some(range), None) => std::slice::from_ref(range),
            (None, None, Some(ranges)) => &ranges[..],
            _ => {
                let message = "a `value` constraint needs exactly one of `allowed`, `range` and `ranges`";
                compiler.error(ErrorCode::ShapeOneOf, compiler.span, message, "give one of the three");
                return None;
            }
        };
        let (id, object_type) = (object_type?, &vocabulary[object_type?]);
        compiler.all(ranges, |compiler, range| check_range(compiler, range, object_type))?;

        let (values, what, primitive) = match role {
            Some(role) => {
                let role = role?;
                compiler.vacuous_if_all_empty(&[role.fact_type]);
                compiler.unchecked_if_opaque([role]);
                (compiler.values([role]), vocabulary.spoken_role(role), vocabulary.player(role).primitive)
            }
            None => {
                match compiler.host {
                    Some(host) => compiler.unchecked_if_any_role_opaque(&[host]),
                    None => compiler.unchecked_if_opaque_beside(id),
                }
                let opaque_member =
                    if ranges.is_empty() { Reason::OpaqueValue } else { Reason::BoundTypeMismatch };
                (compiler.universe(id, opaque_member), object_type.name.clone(), object_type.primitive)
            }
        };
        let (is_allowed, demand) = match &self.allowed {
            Some(allowed) => {
                let members = allowed.iter().map(|literal| compiler.literal(literal, primitive)).collect();
                let is_listed = Condition::OneOf(Term::Column(0), members);
                (is_listed, listed(allowed.iter().map(Literal::scalar), "or"))
            }
            None => {
                let collation = Primitive::calendar_order([object_type.primitive, primitive])
                    .unwrap_or(Collation::NumbersOnly);
                if object_type.primitive.is_none()
                    && ranges.iter().flat_map(|range| range.ends()).any(|(end, ..)| end.as_text().is_some())
                {
                    let why = format!("{} has no primitive that would put text in order", object_type.name);
                    compiler.unchecked_if(&[], Reason::BoundTypeMismatch, why);
                }
                let mut orderings = Vec::new();
                let inside = ranges
                    .iter()
                    .map(|range| range.condition(compiler, primitive, collation, &mut orderings))
                    .collect();
                compiler.unchecked_if_undecided(values, orderings, cell(0), Some(Reason::BoundTypeMismatch));
                (Condition::Any(inside), listed(ranges.iter().map(|range| range.spoken()), "or"))
            }
        };
        let outside = compiler.plan.filter(values, !is_allowed);
        compiler.offence(outside, RowShape::Single, cell(0), ["value is not", "values are not"]);
        Some(Obligation::new(format!("each {what} must be {demand}"), values))
    }
}

impl Range {
    /// Each given end, the way a value lies from it, and whether the end itself is allowed.
    fn ends(&self) -> impl Iterator<Item = (&Spanned<Literal<'static>>, Comparator, bool)> {
        let ends = [
            (&self.min, Comparator::Greater, self.min_inclusive),
            (&self.max, Comparator::Less, self.max_inclusive),
        ];
        ends.into_iter()
            .filter_map(|(end, side, inclusive)| Some((end.as_ref()?, side, inclusive.unwrap_or(true))))
    }

    /// True for a value in the range. The comparisons that need an order are added to `orderings`.
    fn condition(
        &self,
        compiler: &mut ModelPlanner<'_>,
        primitive: Option<Primitive>,
        collation: Collation,
        orderings: &mut Vec<Condition>,
    ) -> Condition {
        let within = self.ends().map(|(end, side, inclusive)| {
            let end = compiler.literal(end, primitive);
            let beyond = Condition::Compare(Term::Column(0), side, Term::Literal(end), collation);
            orderings.push(beyond.clone());
            if inclusive {
                Condition::Any(vec![beyond, Condition::column(0, Comparator::Equal, end)])
            } else {
                beyond
            }
        });
        Condition::All(within.collect())
    }

    fn spoken(&self) -> String {
        let end = |(end, side, inclusive): (&Spanned<Literal<'_>>, _, _)| {
            let relation = match (side, inclusive) {
                (Comparator::Greater, true) => "at least",
                (Comparator::Greater, false) => "above",
                (_, true) => "at most",
                (_, false) => "below",
            };
            format!("{relation} {}", end.scalar())
        };
        listed(self.ends().map(end), "and")
    }
}

fn check_range(
    compiler: &mut ModelPlanner<'_>,
    range: &Spanned<Range>,
    object_type: &ObjectType,
) -> Option<()> {
    let errors_before = compiler.errors.error_count();
    if range.ends().next().is_none() {
        let message = "this range has no end";
        compiler.error(ErrorCode::ShapeMissingKey, range.span, message, "give `min`, `max` or both");
    }
    for (end, ..) in range.ends() {
        let (message, help) = match (&end.value, object_type.primitive) {
            (Literal::Boolean(_), _) => {
                ("a boolean cannot end a range".into(), "list the values under `allowed`".into())
            }
            (_, Some(primitive @ (Primitive::Boolean | Primitive::Binary))) => (
                format!("{} is a {}, which has no order", object_type.name, primitive.word()),
                "list the values under `allowed`".into(),
            ),
            (literal, Some(primitive)) => {
                let primitive = if primitive.is_numeric() { Primitive::Number } else { primitive };
                if primitive.accepts(literal) {
                    continue;
                }
                (
                    format!("{} is no value of {}", literal.scalar(), object_type.name),
                    format!("write {}", primitive.spelling()),
                )
            }
            (_, None) => continue,
        };
        compiler.error(ErrorCode::SemanticValueRangeType, end.span, message, help);
    }
    if let (Some(min), Some(max), Some(primitive)) = (&range.min, &range.max, object_type.primitive)
        && compiler.errors.error_count() == errors_before
    {
        let (code, (low, high)) = (ErrorCode::SemanticValueRangeOrder, (min.scalar(), max.scalar()));
        match order(min, max, primitive) {
            Some(Ordering::Greater) => {
                compiler.error(code, range.span, format!("{low} is above {high}"), "swap `min` and `max`")
            }
            None => {
                let message = "only one end has a UTC offset";
                compiler.error(code, range.span, message, "give both an offset, or neither")
            }
            Some(_) => {}
        }
    }
    (compiler.errors.error_count() == errors_before).then_some(())
}

fn order(min: &Literal<'_>, max: &Literal<'_>, primitive: Primitive) -> Option<Ordering> {
    match (primitive, min.as_text().zip(max.as_text())) {
        (Primitive::Date, Some((min, max))) => Some(parse_date(min)?.cmp(&parse_date(max)?)),
        (Primitive::DateTime, Some((min, max))) => {
            let (min, max) = (parse_moment(min)?, parse_moment(max)?);
            (min.has_offset == max.has_offset).then(|| min.microseconds.cmp(&max.microseconds))
        }
        _ => Some(min.scalar().cmp(&max.scalar())),
    }
}
