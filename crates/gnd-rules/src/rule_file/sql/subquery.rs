//! Reads `(select AGGREGATE from FACTS where …)`.

use gnd_engine::Fold;
use gnd_engine::expression::{AggregateCall, Expression, SubqueryId};
use sqlparser::ast::{Expr, Query, SelectItem, SetExpr, TableFactor};

use super::translate::{Sort, Translator, Typed};
use crate::rule_file::scope::{Scope, Usage};
use crate::rule_file::subquery::DeclaredSubquery;

const FORM: &str = "write `(select max(x) from facts)`, perhaps with a `where`; for more than that, give some facts a `query`";

/// What is selected, the name of the facts and the `where`, if the query has nothing else.
fn parts(query: &Query) -> Option<(&Expr, &str, Option<&Expr>)> {
    let SetExpr::Select(select) = &*query.body else { return None };
    let ([SelectItem::UnnamedExpr(selected)], [from]) = (&select.projection[..], &select.from[..]) else {
        return None;
    };
    let TableFactor::Table { name, .. } = &from.relation else { return None };
    let filter = select.selection.as_ref().map(|filter| format!(" WHERE {filter}")).unwrap_or_default();
    let [facts] = &name.0[..] else { return None };
    let is_plain = query.to_string() == format!("SELECT {selected} FROM {name}{filter}");
    is_plain.then_some((selected, &facts.as_ident()?.value, select.selection.as_ref()))
}

impl Translator<'_, '_, '_> {
    pub(super) fn subquery(&mut self, query: &Query) -> Option<Typed> {
        let Some((selected, name, filter)) = parts(query) else {
            return self.refuse("", "rules have no such subquery", FORM);
        };
        let span = self.span_of(name);
        let facts = self.scope.context.facts_named(name, span)?;
        let mut scope =
            Scope { context: &mut *self.scope.context, facts, common: None, usage: Usage::default() };
        let mut inner = Translator::new(self.text, None, &mut scope);
        inner.nodes = self.nodes;
        let filter = match filter {
            Some(filter) => Some(inner.of_sort(filter, Sort::Truth).map(|test| inner.row_condition(test))?),
            None => None,
        };
        inner.per = Some(&[]);
        let (value, sort) = inner.typed(selected)?;
        let selected = inner
            .group_condition(value)
            .or_else(|| inner.refuse("", "this subquery has no aggregate function", FORM))?;
        self.nodes = inner.nodes;
        let usage = scope.usage;

        let outer = &mut self.scope.usage;
        outer.columns.extend(&usage.columns);
        outer.other_facts.extend([facts].iter().chain(&usage.other_facts));
        outer.reads_the_clock |= usage.reads_the_clock;
        outer.window.add(&usage.window);
        let text = query.to_string();
        let known = &mut *self.scope.context.subqueries;
        let id = known.iter().position(|it| it.text == text).unwrap_or_else(|| {
            known.push(DeclaredSubquery { text: text.clone(), facts, filter, selected, usage });
            known.len() - 1
        });
        outer.subqueries.push(SubqueryId(id));
        let value = Expression::Subquery(SubqueryId(id));
        let Some(per) = self.per.filter(|_| self.scope.common.is_some()) else { return Some((value, sort)) };
        let call = AggregateCall { fold: Fold::Given, is_distinct: false, of: value };
        Some((Expression::Column(per.len() + self.position_of(format!("({text})"), call)), sort))
    }
}
