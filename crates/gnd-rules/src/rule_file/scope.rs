//! What one rule has named so far, while it is validated.

use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span, TableId};
use gnd_document::Spanned;
use gnd_engine::expression::SubqueryId;
use gnd_facts::{ColumnId, FactsSpec, FactsWindow, Form, NamedColumn, PerFacts};

use super::Circumstances;
use super::joins::JoinedFacts;
use super::sets::Sets;
use super::subquery::DeclaredSubquery;
use super::syntax::{Either, Names, Word, refuse_repeats};
use super::vars::Vars;
use super::written::CommonKeys;

/// A column as one rule sees it.
#[derive(Clone, Debug)]
pub(super) struct Field {
    /// Its position among the views that the rule works on.
    pub(super) at: usize,
    pub(super) column: RuleColumn,
    /// As the rule file spells it here.
    pub(super) name: String,
}

/// A column of a rule's own facts, or of one of its joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RuleColumn {
    pub(super) join: Option<usize>,
    pub(super) id: ColumnId,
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
    pub(super) vars: &'a Vars,
    pub(super) sets: &'a Sets,
    pub(super) facts: &'a mut PerFacts<FactsSpec>,
    pub(super) subqueries: &'a mut Vec<DeclaredSubquery>,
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
#[derive(Clone, Default)]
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
    /// The view of each field, after the join that it is of.
    pub(super) views: Vec<(Option<usize>, usize)>,
    pub(super) joins: Vec<JoinedFacts>,
    /// The `key` of its facts, if its rows hold that.
    pub(super) key: Vec<Field>,
    /// The facts that it joins, refers to or sums up.
    pub(super) other_facts: Vec<TableId>,
    pub(super) subqueries: Vec<SubqueryId>,
    pub(super) window: FactsWindow,
    /// The patterns of each set that it names.
    pub(super) sets: std::collections::BTreeMap<String, Vec<String>>,
}

pub(super) struct Scope<'s, 'a> {
    pub(super) context: &'s mut Context<'a>,
    pub(super) facts: TableId,
    /// `None` for a rule that is not written.
    pub(super) common: Option<&'s CommonKeys>,
    pub(super) usage: Usage,
}

impl<'s> Scope<'s, '_> {
    pub(super) fn spec(&self) -> &FactsSpec {
        &self.context.facts[self.facts]
    }

    pub(super) fn stored(&self, column: RuleColumn) -> (TableId, ColumnId) {
        (column.join.map_or(self.facts, |join| self.usage.joins[join].facts), column.id)
    }

    pub(super) fn named(&self, column: RuleColumn) -> &NamedColumn {
        let (facts, id) = self.stored(column);
        &self.context.facts[facts].columns[id]
    }

    /// `customers.name` is a column of the joined `customers`, if there are any.
    pub(super) fn column(&mut self, name: &str, span: Span) -> RuleColumn {
        let joined = self.usage.joins.iter().enumerate().find_map(|(at, join)| {
            let (prefix, rest) = name.split_at_checked(self.context.facts[join.facts].name.len())?;
            let is_meant = prefix.eq_ignore_ascii_case(&self.context.facts[join.facts].name);
            Some((Some(at), join.facts, rest.strip_prefix('.').filter(|_| is_meant)?))
        });
        let (join, facts, name) = joined.unwrap_or((None, self.facts, name));
        RuleColumn { join, id: self.context.facts[facts].column(name, span) }
    }

    pub(super) fn form(&self, field: &Field) -> Form {
        self.context.facts[self.stored(field.column).0].views[self.usage.views[field.at].1].form
    }

    fn view(&mut self, column: RuleColumn, form: Form) -> (Option<usize>, usize) {
        let (facts, id) = self.stored(column);
        let view = self.context.facts[facts].view(id, form);
        if let Some(views) = column.join.map(|join| &mut self.usage.joins[join].views)
            && !views.contains(&view)
        {
            views.push(view);
        }
        (column.join, view)
    }

    pub(super) fn field(&mut self, name: &str, span: Span, form: Form) -> Field {
        let column = self.column(name, span);
        let view = self.view(column, form);
        let stored = self.stored(column);
        let Usage { views, columns, .. } = &mut self.usage;
        let at = views.iter().position(|&known| known == view).unwrap_or_else(|| {
            columns.push(stored);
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

    pub(super) fn unwritten_view(&mut self, column: RuleColumn, form: Form) -> Field {
        let view = self.view(column, form);
        self.usage.views.push(view);
        Field { at: self.usage.views.len() - 1, column, name: String::new() }
    }

    /// The columns of the rule's `baseline: { by: … }`.
    pub(super) fn known_by(&self) -> &'s [Spanned<Word>] {
        match self.common.and_then(|common| common.baseline.as_ref()) {
            Some(Either::Long(baseline)) => &baseline.by.0,
            _ => &[],
        }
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
