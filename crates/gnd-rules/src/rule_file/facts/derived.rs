//! What some facts take from others: the source of those that they are `from`, and the inputs of a `query`. Then their `where`.

use gnd_core::words::quoted;
use gnd_core::{ErrorCode, TableId};
use gnd_document::Spanned;
use gnd_engine::expression::{Expression, Formula};
use gnd_facts::{
    CellType, Database, EngineKind, FactsFilter, FactsOrigin, FactsSpec, FactsWindow, Form, PerFacts,
};

use super::WrittenFacts;
use crate::rule_file::scope::{Context, Field, Scope, Usage};
use crate::rule_file::sql;

/// Each level of a query is a level of the SQL that is sent.
const MAX_LEVELS: usize = 32;

pub(in crate::rule_file) fn derive(written: &[WrittenFacts], context: &mut Context<'_>) {
    let before = context.errors.error_count();
    let settings = |id: TableId| written.get(id.0)?.settings.as_ref();
    let mut parents = PerFacts::new();
    for id in context.facts.keys() {
        let from = settings(id).and_then(|it| it.from.as_ref());
        parents.push(from.and_then(|from| context.facts_named(&from.0, from.span)));
        if let Some(text) = settings(id).and_then(|it| it.query.as_ref()) {
            let engine = context.facts[id].database().map(|database| database.engine.key);
            let mut window = FactsWindow::default();
            context.facts[id].query = sql::query(text, engine, &mut window, context);
            context.facts[id].window = window;
        }
    }
    // Its own `where`, after those of the facts that each is from.
    let mut filters: PerFacts<Option<Vec<&Spanned<String>>>> = parents.iter().map(|_| None).collect();
    for _ in 0..MAX_LEVELS {
        let is_ready = |&id: &TableId| {
            filters[id].is_none()
                && context.facts[id].inputs().chain(parents[id]).all(|other| filters[other].is_some())
        };
        for id in Vec::from_iter(parents.keys().filter(is_ready)) {
            let mut texts = parents[id].and_then(|parent| filters[parent].clone()).unwrap_or_default();
            texts.extend(settings(id).and_then(|it| it.filter.as_ref()));
            match parents[id] {
                Some(parent) => inherit(id, parent, context.facts),
                None => place_query(id, context),
            }
            if context.errors.error_count() == before {
                declare_filter(id, &texts, context);
            }
            filters[id] = Some(texts);
        }
    }
    if let Some(id) = filters.position(Option::is_none) {
        let spec = &context.facts[id];
        let message = format!(
            "{} is made from facts that lie on a loop, or are over {MAX_LEVELS} levels deep",
            quoted(&spec.name)
        );
        let help = "let each `from` and `query` lead to a file or a database; to read a table of the same name, give the query its database";
        context.errors.report(ErrorCode::RulesLoop, spec.path_span, message, help);
    }
}

fn inherit(id: TableId, parent: TableId, facts: &mut PerFacts<FactsSpec>) {
    let parent = facts[parent].clone();
    let spec = &mut facts[id];
    spec.ancestors = parent.with_ancestors().cloned().collect();
    for column in parent.columns.iter().filter(|column| column.cell_type.is_some()) {
        let own = spec.column(&column.name, column.span);
        spec.columns[own].cell_type = column.cell_type;
    }
    if spec.key.is_empty() {
        spec.key = parent.key;
    }
    if spec.show.is_empty() {
        spec.show = parent.show;
    }
    spec.edge = spec.edge.take().or(parent.edge);
    spec.max_shrink = spec.max_shrink.or(parent.max_shrink);
    spec.origin = parent.origin;
    spec.path = parent.path;
    spec.dialect = parent.dialect;
    spec.query = parent.query;
    spec.window = parent.window;
}

/// A query without a database runs in that of its inputs, if they share one.
fn place_query(id: TableId, context: &mut Context<'_>) {
    let inputs = Vec::from_iter(context.facts[id].inputs());
    let Some(&first) = inputs.first() else { return };
    let is_shared =
        |database: &&Database| inputs.iter().all(|&input| context.facts[input].database() == Some(database));
    let embedded = context.given.origins.engines.iter().find(|engine| engine.kind == EngineKind::Embedded);
    let database = context.facts[first].database().filter(is_shared).cloned();
    if let Some(database) = database.or(embedded.map(|engine| Database::scratch(engine))) {
        context.facts[id].origin = FactsOrigin::Database(database);
    }
    for input in inputs {
        let window = context.facts[input].window.clone();
        context.facts[id].window.add(&window);
    }
}

/// A cell that is not of its type reads as missing. If that dropped its row, not even the rule of `types` would see it.
fn keeping_mistyped_rows(mut condition: Expression, read: &[Field], scope: &mut Scope<'_, '_>) -> Expression {
    if let Expression::All(parts) = condition {
        return Expression::All(
            parts.into_iter().map(|part| keeping_mistyped_rows(part, read, scope)).collect(),
        );
    }
    let mut alternatives = Vec::new();
    let mut pending = vec![&mut condition];
    while let Some(part) = pending.pop() {
        if let Expression::Column(at) = *part
            && let Some(field) = read.iter().find(|field| field.at == at)
            && scope.named(field.column).cell_type.is_some_and(|it| it != CellType::Text)
        {
            let mistyped = Expression::Column(scope.unwritten_view(field.column, Form::Mistyped).at);
            alternatives.push(Expression::Not(Expression::IsNull(mistyped.into()).into()));
        }
        pending.extend(part.parts_mut());
    }
    if alternatives.is_empty() {
        condition
    } else {
        Expression::Any([vec![condition], alternatives].concat())
    }
}

fn declare_filter(facts: TableId, texts: &[&Spanned<String>], context: &mut Context<'_>) {
    let mut scope = Scope { context, facts, common: None, usage: Usage::default() };
    let conditions = texts.iter().map(|text| sql::condition(text, &mut scope)).collect::<Option<Vec<_>>>();
    let Some(conditions) = conditions.filter(|conditions| !conditions.is_empty()) else { return };
    let parts = conditions
        .iter()
        .map(|it| keeping_mistyped_rows(it.formula.expression.clone(), &it.read, &mut scope));
    let expression = Expression::All(parts.collect());
    let Usage { views, subqueries, window, reads_the_clock, .. } = scope.usage;
    let spec = &mut context.facts[facts];
    spec.window.add(&window);
    spec.window.is_moving |= reads_the_clock || !subqueries.is_empty();
    let formula = Formula {
        expression,
        date_format: spec.dialect.date_format.clone(),
        enums: conditions.iter().flat_map(|it| it.formula.enums.clone()).collect(),
    };
    let text = Vec::from_iter(texts.iter().map(|text| text.trim())).join(" and ");
    spec.filter = Some(FactsFilter {
        formula,
        views: views.into_iter().map(|(_, view)| view).collect(),
        text,
        subqueries,
    });
}
