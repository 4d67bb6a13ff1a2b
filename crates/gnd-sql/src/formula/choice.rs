//! `case` and `coalesce`, whose results are each read as the whole is.

use gnd_engine::expression::Expression;

use super::Compiler;
use crate::logic::{Compiled, Inexact, Logic, when};

pub(super) struct Choice<'e> {
    /// One for each result but the last.
    conditions: Vec<Inexact>,
    results: Vec<&'e Expression>,
    is_coalesce: bool,
}

impl Compiler<'_> {
    pub(super) fn choice<'e>(&self, expression: &'e Expression) -> Compiled<Option<Choice<'e>>> {
        let (conditions, results): (Compiled<_>, _) = match expression {
            Expression::Case(branches, otherwise) => (
                branches.iter().map(|[condition, _]| self.truth(condition)).collect(),
                branches.iter().map(|[_, result]| result).chain([&**otherwise]).collect(),
            ),
            Expression::Coalesce(parts) => {
                let is_there = |part| Ok(self.is_null(part)?.map(|is_null| format!("(NOT {is_null})")));
                (parts[..parts.len() - 1].iter().map(is_there).collect(), parts.iter().collect())
            }
            _ => return Ok(None),
        };
        let is_coalesce = matches!(expression, Expression::Coalesce(_));
        Ok(Some(Choice { conditions: conditions?, results, is_coalesce }))
    }
}

impl Choice<'_> {
    pub(super) fn read<T>(&self, read: impl Fn(&Expression) -> Compiled<T>) -> Compiled<Vec<T>> {
        self.results.iter().map(|result| read(result)).collect()
    }

    /// `values` are null where the results are.
    pub(super) fn of(&self, values: Vec<Inexact>) -> Inexact {
        let listed = values.iter().map(|value| &value.sql[..]).collect::<Vec<_>>().join(", ");
        let chosen = self.by_conditions(values);
        if self.is_coalesce && !self.conditions.is_empty() {
            chosen.map(|_| format!("coalesce({listed})"))
        } else {
            chosen
        }
    }

    pub(super) fn by_conditions(&self, mut values: Vec<Inexact>) -> Inexact {
        let last = values.pop().unwrap_or(Inexact::sure("NULL"));
        if values.is_empty() {
            return last;
        }
        let (mut sql, mut recheck) = (String::new(), String::new());
        for (condition, value) in self.conditions.iter().zip(&values) {
            sql += &format!("WHEN {} THEN {} ", condition.sql, value.sql);
            if !condition.recheck.is_never() {
                recheck += &format!("WHEN {} THEN true ", condition.recheck);
            }
            recheck += &format!("WHEN {} THEN {} ", condition.sql, value.recheck);
        }
        let is_sure = self.conditions.iter().chain(&values).chain([&last]).all(|it| it.recheck.is_never());
        let recheck = if is_sure { Logic::Never } else { when!("CASE {recheck}ELSE {} END", last.recheck) };
        Inexact { sql: format!("CASE {sql}ELSE {} END", last.sql), recheck }
    }
}
