//! What one rule has named so far, while it is validated.

use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span, TableId};
use gnd_facts::{ColumnId, FactsSpec, Form, PerFacts};

use super::Circumstances;
use super::syntax::{Names, refuse_repeats};
use super::written::CommonKeys;

/// A column as one rule sees it.
#[derive(Clone, Debug)]
pub(super) struct Field {
    /// Its position among the views that the rule works on.
    pub(super) at: usize,
    pub(super) column: ColumnId,
    /// As the rule file spells it here.
    pub(super) name: String,
}

pub(super) fn positions(fields: &[Field]) -> Vec<usize> {
    fields.iter().map(|field| field.at).collect()
}

pub(super) fn names(fields: &[Field]) -> Vec<String> {
    fields.iter().map(|field| field.name.clone()).collect()
}

pub(super) fn spoken(fields: &[Field]) -> String {
    listed(names(fields), "and")
}

pub(super) struct Context<'a> {
    /// The whole rule file.
    pub(super) text: &'a str,
    pub(super) given: &'a Circumstances,
    pub(super) facts: &'a mut PerFacts<FactsSpec>,
    pub(super) errors: &'a mut Diagnostics,
}

impl Context<'_> {
    pub(super) fn facts_named(&mut self, name: &str, span: Span) -> Option<TableId> {
        let found = self.facts.position(|facts| facts.name == name);
        if found.is_none() {
            let message = format!("there are no facts named {}", quoted(name));
            let error = Diagnostic::error(ErrorCode::RulesUnknownFacts, span, message);
            self.errors.push(error.suggest(name, self.facts.iter().map(|facts| facts.name.as_str())));
        }
        found
    }
}

/// What a rule reads, and what a baseline knows its rows by.
#[derive(Default)]
pub struct Usage {
    /// Each column that it names.
    pub columns: Vec<(TableId, ColumnId)>,
    /// Each of its columns that is looked for in another, and that one.
    pub references: Vec<[(TableId, ColumnId); 2]>,
    /// Whether its offending rows are known by a digest of all their cells.
    pub is_known_by_all_cells: bool,
    /// The `key` or the `edge` of its facts, if its rows hold that.
    pub(super) identifying: Vec<String>,
    pub(super) reads_the_clock: bool,
    /// The views of its own facts.
    pub(super) views: Vec<usize>,
}

pub(super) struct Scope<'s, 'a> {
    pub(super) context: &'s mut Context<'a>,
    pub(super) facts: TableId,
    /// `None` for a rule that is not written.
    pub(super) common: Option<&'s CommonKeys>,
    pub(super) usage: Usage,
}

impl Scope<'_, '_> {
    pub(super) fn spec(&self) -> &FactsSpec {
        &self.context.facts[self.facts]
    }

    pub(super) fn column(&mut self, name: &str, span: Span) -> ColumnId {
        self.context.facts[self.facts].column(name, span)
    }

    pub(super) fn form(&self, field: &Field) -> Form {
        self.spec().views[self.usage.views[field.at]].form
    }

    pub(super) fn field(&mut self, name: &str, span: Span, form: Form) -> Field {
        let column = self.column(name, span);
        let view = self.context.facts[self.facts].view(column, form);
        let Usage { views, columns, .. } = &mut self.usage;
        let at = views.iter().position(|&known| known == view).unwrap_or_else(|| {
            columns.push((self.facts, column));
            views.push(view);
            views.len() - 1
        });
        Field { at, column, name: name.into() }
    }

    pub(super) fn fields(&mut self, names: &Names, form: Form) -> Vec<Field> {
        refuse_repeats(names.0.iter().map(|name| (name.0.as_str(), name.span)), self.context.errors);
        names.0.iter().map(|name| self.field(&name.0, name.span, form)).collect()
    }

    /// A column that the rule does not name, and which therefore stays out of its digest.
    pub(super) fn unwritten_field(&mut self, name: &str) -> Field {
        let column = self.column(name, self.spec().path_span);
        self.unwritten_view(column, Form::Canonical)
    }

    pub(super) fn unwritten_view(&mut self, column: ColumnId, form: Form) -> Field {
        self.usage.views.push(self.context.facts[self.facts].view(column, form));
        Field { at: self.usage.views.len() - 1, column, name: String::new() }
    }

    pub(super) fn error<T>(
        &mut self,
        code: ErrorCode,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.context.errors.error(code, span, message, help)
    }
}
