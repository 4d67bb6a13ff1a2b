//! The form in which each mention of a column is read, which follows from what the column meets.

use gnd_core::Span;
use gnd_engine::expression::{Expression, Gives, Labels};
use gnd_facts::Form;

use super::translate::Translator;
use crate::rule_file::scope::{Field, RuleColumn};

pub(super) struct Mention {
    pub(super) name: String,
    pub(super) span: Span,
    pub(super) form: Form,
    pub(super) is_in_a_text_function: bool,
}

impl Translator<'_, '_, '_> {
    /// Gives `form` to the cells that `expression` may hand on.
    pub(super) fn read_as(&mut self, expression: &mut Expression, form: Form) {
        match expression {
            // Outside the aggregates of a summary, columns are those of the group.
            _ if self.per.is_some() => {}
            Expression::Column(at) => self.mentions[*at].form = form,
            // The type `text` keeps a cell as it is written, unless a number or a date is needed.
            Expression::Word(_) if form == Form::Ordered => {}
            Expression::Word(inner) => self.read_as(inner, form),
            Expression::Call(function, arguments) if function.gives == Gives::Respelling => {
                self.read_as(&mut arguments[0], form)
            }
            // There, a missing cell stays null, so that the next part is taken.
            Expression::Coalesce(_) if matches!(form, Form::Emptied | Form::Marked) => {}
            Expression::Coalesce(parts) => parts.iter_mut().for_each(|part| self.read_as(part, form)),
            Expression::Case(branches, otherwise) => {
                branches.iter_mut().for_each(|[_, result]| self.read_as(result, form));
                self.read_as(otherwise, form);
            }
            _ => {}
        }
    }

    /// Turns the mentions in `expression` into fields of the rule, and adds those to `read`.
    pub(super) fn resolve(&mut self, expression: &mut Expression, read: &mut Vec<Field>) {
        if let Expression::Column(at) = expression {
            let Mention { name, span, form, .. } = &self.mentions[*at];
            let field = self.scope.field(name, *span, *form);
            *at = field.at;
            if read.iter().all(|known| known.at != field.at) {
                read.push(field);
            }
        }
        expression.parts_mut().into_iter().for_each(|part| self.resolve(part, read));
    }

    /// One field for each column, as an offending row shows it. It is as written if any text function reads it.
    pub(super) fn shown(&mut self) -> Vec<Field> {
        let mut shown = Vec::<(RuleColumn, &Mention, Form)>::new();
        for mention in &self.mentions {
            let column = self.scope.column(&mention.name, mention.span);
            let at = shown.iter().position(|known| known.0 == column).unwrap_or_else(|| {
                shown.push((column, mention, Form::Canonical));
                shown.len() - 1
            });
            if mention.is_in_a_text_function {
                shown[at].2 = Form::AsWritten;
            }
        }
        shown.into_iter().map(|(_, first, form)| self.scope.field(&first.name, first.span, form)).collect()
    }

    /// Those of `read` that are ordered, and may turn out to be enums.
    pub(super) fn enums(&self, read: &[Field]) -> Vec<(usize, Labels)> {
        let scope = &self.scope;
        let is_in_a_database =
            |field: &Field| scope.context.facts[scope.stored(field.column).0].database().is_some();
        let ordered =
            read.iter().filter(|field| is_in_a_database(field) && scope.form(field) == Form::Ordered);
        ordered.map(|field| (field.at, scope.named(field.column).labels.clone())).collect()
    }
}
