//! `join`: each row sees the one row of other facts that it matches.

use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Phrase, TableId, Value};
use gnd_document::{Pairs, Spanned};
use gnd_engine::{Comparator, Condition, Relation};
use gnd_facts::Form;

use super::planner::Planner;
use super::row_key::RowKey;
use super::scope::{Field, Scope, Usage};

/// A column of the rule's own rows, and the `facts.column` that it must equal.
pub(super) type WrittenPairs = Pairs<Spanned<String>>;

#[derive(Clone)]
pub(super) struct JoinedFacts {
    pub(super) facts: TableId,
    pub(super) on: Vec<Field>,
    /// Those that `on` must equal, and then those that the rule reads.
    pub(super) views: Vec<usize>,
}

/// Some columns of a rule, and those of other facts that they are looked for in.
pub(super) struct Link {
    pub(super) facts: TableId,
    pub(super) field: Field,
    pub(super) view: usize,
    /// Of the column there.
    pub(super) name: String,
}

impl Scope<'_, '_> {
    pub(super) fn link(&mut self, name: &Spanned<String>, to: &Spanned<String>) -> Option<Link> {
        // Either name may hold a dot.
        let is_declared =
            |&(dot, _): &(usize, &str)| self.context.facts.iter().any(|facts| facts.name == to[..dot]);
        let Some((dot, _)) = to.rmatch_indices('.').find(is_declared).or(to.match_indices('.').next()) else {
            let message = format!("{} names no column of any facts", quoted(to));
            return self.error(ErrorCode::RulesReference, to.span, message, "write it as `facts.column`");
        };
        let facts = self.context.facts_named(&to[..dot], to.span)?;
        let column = self.context.facts[facts].column(&to[dot + 1..], to.span);
        let view = self.context.facts[facts].view(column, Form::Canonical);
        self.usage.columns.push((facts, column));
        self.usage.other_facts.push(facts);
        let field = self.field(name, name.span, Form::Canonical);
        self.usage.references.push([self.stored(field.column), (facts, column)]);
        Some(Link { facts, field, view, name: to[dot + 1..].into() })
    }

    /// The pairs that point into the same facts are one join. A later one may start from a column of an earlier one.
    pub(super) fn declare_joins(&mut self, written: &WrittenPairs) -> Option<()> {
        for (name, to) in &written.0 {
            let Link { facts, field, view, .. } = self.link(name, to)?;
            let joins = &mut self.usage.joins;
            let at = joins.iter().position(|join| join.facts == facts).unwrap_or_else(|| {
                joins.push(JoinedFacts { facts, on: Vec::new(), views: Vec::new() });
                joins.len() - 1
            });
            if field.column.join.is_some_and(|from| from >= at) || joins[at].views.len() > joins[at].on.len()
            {
                let message = "this join needs a row that it has not matched yet";
                let help = "write all the pairs of one join before those that start from its columns";
                return self.error(ErrorCode::RulesReference, name.span, message, help);
            }
            joins[at].on.push(field);
            joins[at].views.push(view);
        }
        Some(())
    }
}

impl Planner<'_> {
    /// The fields of `usage`, the place, and then for each join how many rows match.
    pub(super) fn joined_rows(&mut self, usage: &Usage) -> Relation {
        let place = self.specs[self.own.facts].views.len();
        let mut scanned = self.own.relation;
        // A rule finds the same whether or not another reads `specifier`.
        if let Some(identity) = super::facts::identity_views(&self.specs[self.own.facts], &self.own.views) {
            let ranked = self.plan.window(scanned, identity, gnd_engine::Window::Rank);
            scanned = self.compared(ranked, Comparator::Equal, Value::count(1));
        }
        let mut rows = self.plan.project(scanned, self.own.views.iter().copied().chain([place]));
        let mut starts = Vec::new();
        let mut counts = Vec::new();
        let position = |starts: &[usize], at: usize| match usage.views[at] {
            (None, _) => usage.views[..at].iter().filter(|view| view.0.is_none()).count(),
            (Some(join), view) => {
                starts[join] + usage.joins[join].views.iter().position(|&it| it == view).unwrap_or(0)
            }
        };
        for join in &usage.joins {
            let matches = self.other(join.facts, &join.views);
            let on = join.on.iter().map(|field| position(&starts, field.at)).collect();
            starts.push(rows.width());
            rows = self.plan.lookup(rows, matches, on);
            counts.push(rows.width() - 1);
        }
        if usage.joins.is_empty() {
            return rows;
        }
        let fields = (0..usage.views.len()).map(|at| position(&starts, at));
        self.plan.project(rows, fields.chain([self.own.views.len()]).chain(counts))
    }

    /// Lists the rows that have several matches, and keeps the others.
    pub(super) fn set_aside_ambiguous_rows(&mut self, usage: &Usage, key: &RowKey) {
        for (join, count) in usage.joins.iter().zip(self.place() + 1..) {
            let [several, others] = [Comparator::Greater, Comparator::AtMost].map(|comparator| {
                self.plan.filter(self.rows, Condition::column(count, comparator, Value::count(1)))
            });
            let aside = format!("has several matches in {}", self.specs[join.facts].name);
            let summary = ["row has several matches", "rows have several matches"];
            key.narrowed(self, several, &join.on).list(self, summary).aside = Phrase::default().words(aside);
            self.ambiguous.push(several);
            self.rows = others;
        }
    }
}
