//! The kinds of rule that judge rows.

use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, ErrorCode, Phrase, TableId, Value};
use gnd_document::{Pairs, Spanned};
use gnd_engine::{Aggregates, Comparator, Condition, Layout, Relation, RowShape, Window};

use super::breaches::assignments;
use super::declare::{Field, Scope};
use super::facts::{Form, refuse_repeats};
use super::planner::{Claim, Planner};
use super::sql::{self, Summary};
use super::syntax::{self, CellType};

#[derive(Debug)]
pub(super) struct TableRule {
    /// Empty for a kind whose rows hold no key.
    key: Vec<Field>,
    /// Without a key, what a baseline knows a row by. No report shows these.
    identity: Vec<Field>,
    /// The columns that the kind reads or, for a kind that judges groups, groups by.
    fields: Vec<Field>,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    Unique,
    Required,
    /// For each field, a view of the target and its name.
    References {
        target: usize,
        views: Vec<(usize, String)>,
    },
    Check(sql::Test),
    Count {
        min: Option<u64>,
        max: Option<u64>,
    },
    Aggregate {
        summary: Summary,
        text: String,
    },
    /// For each field, its type and the field of the cells that are not of it.
    Types(Vec<(CellType, Field)>),
}

pub(super) fn declare(written: &syntax::Rule, scope: &mut Scope<'_, '_>) -> Option<TableRule> {
    let (fields, kind) = if let Some(names) = &written.unique {
        (scope.fields(names, Form::Canonical), Kind::Unique)
    } else if let Some(names) = &written.required {
        (scope.fields(names, Form::Filled), Kind::Required)
    } else if let Some(pairs) = &written.references {
        references(pairs, scope)?
    } else if let Some(text) = &written.check {
        let (test, fields) = sql::check(text, scope)?;
        (fields, Kind::Check(test))
    } else if let Some(count) = &written.count {
        (scope.fields(&count.per, Form::Canonical), bounds(count, scope)?)
    } else {
        let aggregate = written.aggregate.as_ref()?;
        let per = aggregate.per.as_ref().map(|per| scope.fields(per, Form::Canonical)).unwrap_or_default();
        let summary = sql::summary(&aggregate.check, &per, scope)?;
        (per, Kind::Aggregate { summary, text: sql::one_line(&aggregate.check) })
    };
    let mut rule = TableRule { key: Vec::new(), identity: Vec::new(), fields, kind };
    if rule.holds_the_key() {
        rule.key = scope.key();
        rule.identity = scope.identity();
    }
    Some(rule)
}

pub(super) fn declare_types(scope: &mut Scope<'_, '_>) -> Option<TableRule> {
    let (mut fields, mut mistyped) = (Vec::new(), Vec::new());
    for column in scope.spec().columns.clone() {
        let Some(cell_type) = column.cell_type else { continue };
        fields.push(scope.field(&column.name, column.span, Form::Canonical));
        mistyped.push((cell_type, scope.field(&column.name, column.span, Form::Mistyped)));
    }
    (!fields.is_empty()).then(|| TableRule {
        key: scope.key(),
        identity: scope.identity(),
        fields,
        kind: Kind::Types(mistyped),
    })
}

fn references(pairs: &Pairs<Spanned<String>>, scope: &mut Scope<'_, '_>) -> Option<(Vec<Field>, Kind)> {
    refuse_repeats(pairs.0.iter().map(|(name, _)| (name.as_str(), name.span)), scope.context.errors);
    let (mut fields, mut views, mut target) = (Vec::new(), Vec::new(), None);
    for (name, to) in &pairs.0 {
        // Either name may hold a dot.
        let is_declared =
            |&(dot, _): &(usize, &str)| scope.context.facts.iter().any(|facts| facts.name == to[..dot]);
        let Some((dot, _)) = to.rmatch_indices('.').find(is_declared).or(to.match_indices('.').next()) else {
            return scope.error(
                ErrorCode::RulesReference,
                to.span,
                format!("{} names no column of any facts", quoted(to)),
                "write it as `facts.column`",
            );
        };
        let table = scope.context.table(&to[..dot], to.span)?;
        if *target.get_or_insert(table) != table {
            return scope.error(
                ErrorCode::RulesReference,
                to.span,
                "one reference cannot point into two tables",
                "write one rule for each",
            );
        }
        let spec = &mut scope.context.facts[table];
        let column = spec.column(&to[dot + 1..], to.span);
        views.push((spec.view(column, Form::Canonical), to[dot + 1..].to_owned()));
        scope.reads.push((table, column));
        fields.push(scope.field(name, name.span, Form::Canonical));
    }
    Some((fields, Kind::References { target: target?, views }))
}

fn bounds(count: &Spanned<syntax::Count>, scope: &mut Scope<'_, '_>) -> Option<Kind> {
    let [min, max] = [count.min, count.max].map(|bound| bound.map(|bound| bound.0));
    match (min, max) {
        (None, None) => {
            return scope.error(
                ErrorCode::RulesBounds,
                count.span,
                "this count has no bound",
                "add `min`, `max` or both",
            );
        }
        (Some(min), Some(max)) if min > max => {
            return scope.error(ErrorCode::RulesBounds, count.span, "`min` is above `max`", "swap them");
        }
        (Some(..=1), None) => {
            let warning = Diagnostic::warning(
                ErrorCode::RulesBounds,
                count.span,
                "this cannot fail, since a group has at least one row",
            );
            scope.context.errors.push(
                warning.help("to demand a row for each value of another table, use `references` from there"),
            );
        }
        _ => {}
    }
    Some(Kind::Count { min, max })
}

fn positions(fields: &[Field]) -> Vec<usize> {
    fields.iter().map(|field| field.at).collect()
}

fn names(fields: &[Field]) -> Vec<String> {
    fields.iter().map(|field| field.name.clone()).collect()
}

impl TableRule {
    pub(super) fn holds_the_key(&self) -> bool {
        !matches!(self.kind, Kind::Count { .. } | Kind::Aggregate { .. })
    }

    pub(super) fn has_an_identity(&self) -> bool {
        !self.identity.is_empty()
    }

    pub(super) fn judges_single_rows(&self) -> bool {
        matches!(self.kind, Kind::Required | Kind::Check(_) | Kind::Types(_))
    }

    /// The fields that its condition reads.
    pub(super) fn tested(&self) -> &[Field] {
        if let Kind::Check(test) = &self.kind { &test.read } else { &[] }
    }

    /// The views that it refers to, each after the position of their facts.
    pub(super) fn targets(&self) -> impl Iterator<Item = (usize, usize)> {
        let references =
            if let Kind::References { target, views } = &self.kind { Some((*target, views)) } else { None };
        references.into_iter().flat_map(|(target, views)| views.iter().map(move |view| (target, view.0)))
    }

    /// The fields that are looked for in other facts, in the order of the [targets](Self::targets).
    pub(super) fn referring(&self) -> &[Field] {
        if matches!(self.kind, Kind::References { .. }) { &self.fields } else { &[] }
    }

    /// The key and `fields` of `rows`, then their place and identity. Of two views of a column, the later is shown.
    fn narrowed(
        &self,
        planner: &mut Planner<'_, '_>,
        rows: Relation,
        fields: &[Field],
    ) -> (Relation, Vec<Field>) {
        let mut shown = self.key.clone();
        for field in fields {
            match shown.iter_mut().find(|known| known.column == field.column) {
                Some(known) => known.at = field.at,
                None => shown.push(field.clone()),
            }
        }
        let place = planner.place();
        (
            planner
                .plan
                .project(rows, positions(&shown).into_iter().chain([place]).chain(positions(&self.identity))),
            shown,
        )
    }

    fn list<'l>(
        &self,
        planner: &'l mut Planner<'_, '_>,
        rows: Relation,
        fields: &[Field],
        summary: [&'static str; 2],
    ) -> &'l mut Layout {
        let (rows, shown) = self.narrowed(planner, rows, fields);
        list_numbered(planner, rows, &shown, summary)
    }

    /// The narrowed rows in which `field` compares so with null. Narrowing first keeps a rule on many columns linear.
    fn by_presence(
        &self,
        planner: &mut Planner<'_, '_>,
        field: &Field,
        comparator: Comparator,
    ) -> (Relation, Vec<Field>) {
        let (rows, shown) = self.narrowed(planner, planner.rows, std::slice::from_ref(field));
        let at = shown.iter().position(|it| it.column == field.column).unwrap_or(0);
        (planner.plan.filter(rows, Condition::column(at, comparator, Value::NULL)), shown)
    }

    pub(super) fn plan(&self, planner: &mut Planner<'_, '_>) -> Claim {
        let (rows, spoken, fields) = (planner.rows, planner.spoken.clone(), &self.fields[..]);
        let (columns, named) = (positions(fields), listed(names(fields), "and"));
        let mut subjects = planner.plan.present(rows, columns.clone());
        let mut without_subjects = format!("no row has {named}");
        let statement = match &self.kind {
            Kind::Unique => {
                let shared = planner.plan.repeated(rows, columns);
                self.list(planner, shared, fields, ["row does", "rows do"]);
                format!("no two rows of {spoken} may share {named}")
            }
            Kind::Required => {
                self.missing_cells(planner);
                subjects = rows;
                format!("every row of {spoken} must have {named}")
            }
            Kind::References { target, views } => {
                let spec = &planner.side.specs[*target];
                let stored = match &planner.answer.target {
                    Some(rows) => planner.plan.constant(rows.clone()),
                    None => planner.plan.scan(TableId(*target), spec.views.len() + 1),
                };
                let name = spec.name.clone();
                let wanted = planner.plan.project(stored, views.iter().map(|view| view.0));
                let known = planner.plan.present(wanted, 0..views.len());
                // In this order, a few missing cells do not have all the other rows copied.
                let unmatched = planner.plan.outside(rows, columns.clone(), known);
                let dangling = planner.plan.present(unmatched, columns);
                self.list(planner, dangling, fields, ["row has no match", "rows have no match"]);
                format!(
                    "each {named} of {spoken} must be in {name} as {}",
                    listed(views.iter().map(|view| &view.1), "and")
                )
            }
            Kind::Check(sql::Test { formula, text, .. }) => {
                let tested = planner.plan.test(rows, formula.clone());
                let unproven = planner.unproven_rows(tested, fields);
                for (breached, summary, aside) in planner.breaches(unproven) {
                    self.list(planner, breached, fields, summary).aside = aside;
                }
                subjects = planner.plan.present(tested, [rows.width()]);
                without_subjects = "it is null for every row".into();
                format!("every row of {spoken} must satisfy `{text}`")
            }
            Kind::Count { min, max } => {
                format!("each {named} of {spoken} must have {}", self.counts(planner, subjects, *min, *max))
            }
            Kind::Aggregate { summary, text } => {
                subjects = self.groups(planner, subjects, summary);
                if fields.is_empty() {
                    without_subjects = "it is null".into();
                    format!("{spoken} must satisfy `{text}`")
                } else {
                    without_subjects += ", or it is null for every group";
                    format!("each {named} of {spoken} must satisfy `{text}`")
                }
            }
            Kind::Types(mistyped) => {
                let mut cells = Vec::new();
                for (field, (_, bad)) in fields.iter().zip(mistyped) {
                    let [(good_rows, _), (bad_rows, shown)] =
                        [field, bad].map(|it| self.by_presence(planner, it, Comparator::Unequal));
                    list_numbered(planner, bad_rows, &shown, ["cell is not", "cells are not"]);
                    cells.extend([good_rows, bad_rows].map(|rows| planner.plan.project(rows, [])));
                }
                subjects = planner.plan.union(0, cells);
                without_subjects = "every typed cell is missing".into();
                let types =
                    mistyped.iter().map(|(cell_type, field)| format!("{}: {}", field.name, cell_type.word()));
                format!("each cell of {spoken} must be of its type ({})", listed(types, "and"))
            }
        };
        Claim { statement, subjects, without_subjects }
    }

    fn missing_cells(&self, planner: &mut Planner<'_, '_>) {
        const SUMMARY: [&str; 2] = ["cell is missing", "cells are missing"];
        let mut in_the_key = Vec::new();
        for field in &self.fields {
            match self.by_presence(planner, field, Comparator::Equal) {
                (lacking, shown) if shown.len() == self.key.len() => in_the_key.push(lacking),
                (lacking, shown) => _ = list_numbered(planner, lacking, &shown, SUMMARY),
            }
        }
        // These rows all hold just the key, so they are numbered together.
        let lacking = planner.plan.union(self.key.len() + 1 + self.identity.len(), in_the_key);
        list_numbered(planner, lacking, &self.key, SUMMARY);
    }

    /// Returns the bounds in words.
    fn counts(
        &self,
        planner: &mut Planner<'_, '_>,
        subjects: Relation,
        min: Option<u64>,
        max: Option<u64>,
    ) -> String {
        let (per, names, place) = (positions(&self.fields), names(&self.fields), planner.place());
        let (width, bound) = (per.len(), |bound: u64| Value::count(bound as usize));
        if let Some(min) = min {
            let sized = planner.plan.window(subjects, per.clone(), Window::Size);
            let few = planner.compared(sized, Comparator::Less, bound(min));
            let ranked = planner.plan.window(few, per.clone(), Window::Rank);
            let first = planner.compared(ranked, Comparator::Equal, Value::count(1));
            let rows = planner.plan.project(first, per.iter().copied().chain([place, subjects.width()]));
            let (shape, summary) = (RowShape::Object(names.clone()), ["has too few", "have too few"]);
            planner.offence(rows, shape, assignments(&names), summary, true).aside =
                Phrase::default().words("has only ").cell(width + 1);
        }
        if let Some(max) = max {
            let ranked = planner.plan.window(subjects, per.clone(), Window::Rank);
            let surplus = planner.compared(ranked, Comparator::Greater, bound(max));
            let rows = planner.plan.project(surplus, per.into_iter().chain([subjects.width(), place]));
            let phrase = assignments(&names);
            planner
                .offence(
                    rows,
                    RowShape::Numbered { names, shown_from: 1 },
                    phrase,
                    ["row is too many", "rows are too many"],
                    true,
                )
                .aside = Phrase::default().words("its row ").cell(width);
        }
        let rows = |count: u64| gnd_core::words::counted(count as usize, "row", "rows");
        match (min, max) {
            (Some(min), Some(max)) if min == max => format!("exactly {}", rows(max)),
            (Some(min), Some(max)) => format!("{min} to {}", rows(max)),
            (None, Some(max)) => format!("at most {}", rows(max)),
            (min, None) => format!("at least {}", rows(min.unwrap_or(0))),
        }
    }

    /// Returns the rows of the groups for which the condition is not null.
    fn groups(&self, planner: &mut Planner<'_, '_>, rows: Relation, summary: &Summary) -> Relation {
        let (per, names) = (positions(&self.fields), names(&self.fields));
        let groups = match &planner.answer.summary {
            Some(groups) => planner.plan.constant(groups.clone()),
            None => {
                planner.plan.summarise(rows, per.clone(), summary.aggregates.clone(), summary.test.clone())
            }
        };
        planner.summary = Some(groups);
        let labels = [&names[..], &summary.labels].concat();
        let unproven = planner.unproven_groups(groups, &labels);
        let phrase = assignments(&labels);
        let aggregates =
            Aggregates::new(per.len(), summary.labels.clone(), &summary.aggregates, &summary.test);
        for (breached, words, aside) in planner.breaches(unproven) {
            if per.is_empty() {
                let phrase = Phrase::default().words(format!("it {}: ", words[0])).then(phrase.clone());
                planner.offence(breached, RowShape::Unlisted, phrase, words, false).aggregates =
                    aggregates.clone();
            } else {
                let layout =
                    planner.offence(breached, RowShape::Object(names.clone()), phrase.clone(), words, false);
                layout.headings = labels.iter().cloned().zip(0..).collect();
                layout.aside = aside;
                layout.aggregates = aggregates.clone();
            }
        }
        let decided = planner.plan.present(groups, [groups.width() - 1]);
        let keys = planner.plan.project(decided, 0..per.len());
        planner.plan.within(rows, per, keys)
    }
}

/// Lists narrowed rows, with equal copies numbered.
fn list_numbered<'l>(
    planner: &'l mut Planner<'_, '_>,
    rows: Relation,
    shown: &[Field],
    summary: [&'static str; 2],
) -> &'l mut Layout {
    let (names, width) = (names(shown), shown.len());
    planner.unnumbered.push((rows, width));
    let numbered = planner.plan.window(rows, 0..width, Window::Rank);
    let identity = width + 2..numbered.width();
    let rows = planner.plan.project(numbered, (0..width).chain([rows.width()]).chain(width..rows.width()));
    let phrase = assignments(&names);
    let layout = planner.offence(rows, RowShape::Numbered { names, shown_from: 2 }, phrase, summary, true);
    layout.identity = identity;
    layout
}
