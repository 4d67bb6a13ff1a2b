use gnd_core::{ErrorCode, Value};
use gnd_document::{Spanned, Within, records};
use gnd_engine::{Comparator, Condition};

use crate::model::compiler::ModelPlanner;

records! {
    /// How many of something there may be. Both ends are included.
    pub(super) struct Bound {
        min: Option<Within<0>>,
        max: Option<Within<0>>,
    }
}

/// A valid [`Bound`].
pub(super) struct CountBound {
    min: Option<u64>,
    max: Option<u64>,
}

impl CountBound {
    pub(super) fn new(compiler: &mut ModelPlanner<'_>, bound: &Spanned<Bound>) -> Option<Self> {
        match (bound.min.map(|min| min.0), bound.max.map(|max| max.0)) {
            (None, None) => {
                let help = "give `min`, `max` or both";
                compiler.error(ErrorCode::ShapeMissingKey, bound.span, "this bound is empty", help)
            }
            (Some(min), Some(max)) if min > max => {
                let message = format!("no count is at least {min} and at most {max}");
                let help = "swap `min` and `max`";
                compiler.error(ErrorCode::SemanticCountBoundOrder, bound.span, message, help);
            }
            (min, max) => return Some(Self { min, max }),
        }
        None
    }

    /// True where the count in `column` is out of bounds.
    pub(super) fn broken_by(&self, column: usize) -> Condition {
        let ends = [(self.min, Comparator::Less), (self.max, Comparator::Greater)].into_iter();
        let beyond = |(end, comparator): (Option<u64>, _)| {
            Some(Condition::column(column, comparator, Value::count(end? as usize)))
        };
        Condition::Any(ends.filter_map(beyond).collect())
    }

    pub(super) fn spoken(&self) -> String {
        match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => format!("exactly {min}"),
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (None, Some(max)) => format!("at most {max}"),
            (min, None) => format!("at least {}", min.unwrap_or(0)),
        }
    }
}
