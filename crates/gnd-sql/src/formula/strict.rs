//! Most conditions are null exactly where one of their cells is missing. Saying so is far cheaper than testing each cell each time.

use std::collections::BTreeSet;

use gnd_engine::expression::{Constant, Expression};

/// Those columns, if the expression is of that kind.
pub(crate) fn deciding_columns(expression: &Expression) -> Option<BTreeSet<usize>> {
    match expression {
        Expression::Column(at) => Some([*at].into()),
        Expression::Literal(Constant::Null)
        | Expression::Subquery(_)
        | Expression::Faulty(_)
        | Expression::IsNull(_)
        | Expression::Case(..)
        | Expression::Coalesce(_) => None,
        Expression::Literal(_) => Some(BTreeSet::new()),
        Expression::Compare(sides, _) | Expression::Arithmetic(sides, _) => {
            Some(&deciding_columns(&sides[0])? | &deciding_columns(&sides[1])?)
        }
        Expression::Not(inner)
        | Expression::AmongTexts(inner, _)
        | Expression::AmongNumbers(inner, _)
        | Expression::Matches(inner, _)
        | Expression::Word(inner) => deciding_columns(inner),
        Expression::Call(_, arguments) => {
            arguments.iter().try_fold(BTreeSet::new(), |all, it| Some(&all | &deciding_columns(it)?))
        }
        Expression::All(parts) | Expression::Any(parts) => {
            let mut each = parts.iter().map(deciding_columns);
            each.next()?.filter(|first| each.all(|other| other.as_ref() == Some(first)))
        }
    }
}
