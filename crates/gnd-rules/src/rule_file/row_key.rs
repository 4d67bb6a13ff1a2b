//! Lists offending rows, each with what a report and a baseline know it by.

use gnd_core::Value;
use gnd_engine::{Comparator, Condition, Layout, Relation, RowShape, Window};
use gnd_facts::{Code, ColumnId, Form};

use super::breaches::assignments;
use super::planner::Planner;
use super::scope::{Field, RuleColumn, Scope, names, positions};
use super::syntax::Word;

pub(super) struct RowKey {
    key: Vec<Field>,
    /// Without a key, what a baseline knows a row by. No report shows these.
    identity: Vec<Field>,
    /// Those of `show` and of `baseline.by`.
    extra: Vec<Field>,
}

/// Rows that hold only the fields that are `shown`, and then their place, their identity and the `extra` fields.
pub(super) struct Narrowed {
    pub(super) rows: Relation,
    pub(super) shown: Vec<Field>,
    extra: Vec<Field>,
}

impl RowKey {
    pub(super) fn new(scope: &mut Scope<'_, '_>) -> Self {
        let key = Vec::from_iter(
            scope.spec().key.clone().iter().map(|name| scope.field(name, name.span, Form::Canonical)),
        );
        let known_by = scope.known_by();
        let identity = match scope.spec() {
            _ if !known_by.is_empty() => Vec::new(),
            spec if !scope.context.given.is_compared || !key.is_empty() || spec.columns.is_empty() => {
                Vec::new()
            }
            // The names of modules must stay apart, so that they can follow a file that has moved.
            spec if spec.code().is_some() => Code::IDENTITY.map(|name| scope.unwritten_field(name)).into(),
            _ => vec![scope.unwritten_view(RuleColumn { join: None, id: ColumnId(0) }, Form::Digest)],
        };
        scope.usage.identifying = names(&key);
        scope.usage.is_known_by_all_cells = !identity.is_empty();
        scope.usage.key = key.clone();
        let by = Vec::from_iter(known_by.iter().map(|name| scope.field(&name.0, name.span, Form::Canonical)));
        Self { key, identity, extra: by }.with_show(scope)
    }

    /// A rule may gain or lose these and keep its keys, so they stay out of its digest.
    fn with_show(mut self, scope: &mut Scope<'_, '_>) -> Self {
        let own =
            scope.common.iter().flat_map(|common| &common.show).flat_map(|names| &names.0).map(Word::text);
        for name in Vec::from_iter(scope.spec().show.iter().cloned().chain(own)) {
            let column = scope.column(&name, name.span);
            if self.extra.iter().all(|known| known.column != column) {
                self.extra.push(Field { name: name.value, ..scope.unwritten_view(column, Form::Canonical) });
            }
        }
        self
    }

    fn extra_beside(&self, shown: &[Field]) -> Vec<Field> {
        self.extra.iter().filter(|field| shown.iter().all(|it| it.column != field.column)).cloned().collect()
    }

    /// The key and `fields` of `rows`. Of two views of a column, the later is shown.
    pub(super) fn narrowed(&self, planner: &mut Planner<'_>, rows: Relation, fields: &[Field]) -> Narrowed {
        let mut shown = self.key.clone();
        for field in fields {
            match shown.iter_mut().find(|known| known.column == field.column) {
                Some(known) => known.at = field.at,
                None => shown.push(field.clone()),
            }
        }
        let extra = self.extra_beside(&shown);
        let columns =
            [positions(&shown), vec![planner.place()], positions(&self.identity), positions(&extra)];
        Narrowed { rows: planner.plan.project(rows, columns.concat()), shown, extra }
    }

    /// The rows in which `field` compares so with null. Narrowing first keeps a rule on many columns linear.
    pub(super) fn by_presence(
        &self,
        planner: &mut Planner<'_>,
        field: &Field,
        comparator: Comparator,
    ) -> Narrowed {
        let Narrowed { rows, shown, extra } =
            self.narrowed(planner, planner.rows, std::slice::from_ref(field));
        let at = shown.iter().position(|it| it.column == field.column).unwrap_or(0);
        Narrowed {
            rows: planner.plan.filter(rows, Condition::column(at, comparator, Value::NULL)),
            shown,
            extra,
        }
    }

    /// Whether the rows show nothing but the key.
    pub(super) fn is_all_of(&self, rows: &Narrowed) -> bool {
        rows.shown.len() == self.key.len()
    }

    /// All of `parts`, which show nothing but the key.
    pub(super) fn union(&self, planner: &mut Planner<'_>, parts: Vec<Relation>) -> Narrowed {
        let extra = self.extra_beside(&self.key);
        let rows = planner.plan.union(self.key.len() + 1 + self.identity.len() + extra.len(), parts);
        Narrowed { rows, shown: self.key.clone(), extra }
    }
}

impl Narrowed {
    /// Makes them an offence, with equal copies numbered. `summary` follows a count of one row, and of several.
    pub(super) fn list<'l>(self, planner: &'l mut Planner<'_>, summary: [&'static str; 2]) -> &'l mut Layout {
        let Self { rows, shown, extra } = self;
        let names = names(&shown);
        let width = shown.len();
        planner.offenders.push((rows, width));
        planner.offending.push(rows);
        let numbered = planner.plan.window(rows, 0..width, Window::Rank);
        let identity = width + 2..numbered.width() - extra.len();
        let rows =
            planner.plan.project(numbered, (0..width).chain([rows.width()]).chain(width..rows.width()));
        let phrase = assignments(&names);
        let layout =
            planner.offence(rows, RowShape::Numbered { names, shown_from: 2 }, phrase, summary, true);
        layout.shown = extra.into_iter().map(|field| field.name).zip(identity.end..).collect();
        for (name, at) in layout.shown.clone() {
            layout.phrase = std::mem::take(&mut layout.phrase).words(format!(", {name}=")).cell(at);
            layout.headings.push((name, at));
        }
        layout.identity = identity;
        layout
    }
}
