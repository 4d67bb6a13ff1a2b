//! A valid rule, its one plan, and that plan bound to the facts of one side.

use std::borrow::Cow;
use std::sync::Arc;

use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Pool, Span, TableId};
use gnd_document::Spanned;
use gnd_engine::expression::SubqueryValues;
use gnd_engine::{Answer, BoundRule, Layout, Precondition, Reason, Relation, World};
use gnd_facts::{FactsRead, FactsSpec, FactsWindow, ImportedTest, Needs, PerFacts, PlanName, Pushdown};

use super::graph::Nodes;
use super::kinds::{DbtTest, RuleBody, Types};
use super::planner::{Claim, Planner};
use super::row_key::RowKey;
use super::scope::{Context, Scope, Usage, positions};
use super::syntax::Either;
use super::written::WrittenRule;
use super::{Matches, Tolerance, digest, sql};
use crate::{Modality, Rule};

/// A valid rule that waits for the others, which may yet widen its table.
pub(super) struct Declared<'w> {
    pub(super) name: String,
    span: Span,
    kind: &'static str,
    facts: TableId,
    written: Option<&'w WrittenRule>,
    filter: Option<sql::RowCondition>,
    /// The variables that its `where` reads.
    filter_window: FactsWindow,
    join_key: Option<RowKey>,
    body: Box<dyn RuleBody>,
    usage: Usage,
    test: Option<ImportedTest>,
}

pub struct PlannedRule {
    pub name: String,
    /// The facts that it is `in`.
    pub facts: TableId,
    pub rule: Arc<Rule>,
    pub pushdown: Pushdown,
    pub usage: Usage,
    /// Whether a base may give it keys.
    pub has_baseline: bool,
    /// Equal digests give equal keys for equal facts and variables.
    pub digest: String,
    pub tolerance: Option<Tolerance>,
    /// The [digest](FactsWindow::digest) of all else that decides what it finds.
    pub window: Option<String>,
    /// Gives the `key` of each row in today's window, if a row that is there and does not offend is sure to be mended.
    pub keys_in_window: Option<Pushdown>,
    /// For a test of a dbt project. Its engine runs that, and no source is offered its plan.
    pub test: Option<ImportedTest>,
    body: Box<dyn RuleBody>,
    /// Those that the body fills from the facts that were read.
    parameters: Vec<Relation>,
    /// The entries of `except` that excuse something.
    excusing: Option<Relation>,
}

impl<'w> Declared<'w> {
    pub(super) fn written(written: &'w WrittenRule, context: &mut Context<'_>) -> Option<Self> {
        let WrittenRule { name, common, .. } = written;
        if name.trim().is_empty() {
            context.errors.report(ErrorCode::RulesName, name.span, "this rule has no name", "give it one");
        }
        let facts = context.facts_named(&common.facts.0, common.facts.span);
        let kind = written.kind(context.errors);
        let mut scope = Scope { context, facts: facts?, common: Some(common), usage: Usage::default() };
        common.join.iter().try_for_each(|pairs| scope.declare_joins(pairs))?;
        let filter = common.filter.as_ref().map(|text| sql::condition(text, &mut scope));
        let filter_window = std::mem::take(&mut scope.usage.window);
        let (kind, declare) = kind?;
        let body = declare(&mut scope)?;
        let filter = filter.map_or(Some(None), |parsed| parsed.map(Some))?;
        refuse_unknown_keys(&*body, &mut scope);
        let join_key = common.join.as_ref().map(|_| RowKey::new(&mut scope));
        let Scope { facts, usage, .. } = scope;
        let Spanned { value: name, span } = name.clone();
        Some(Self {
            name,
            span,
            kind,
            facts,
            written: Some(written),
            filter,
            filter_window,
            join_key,
            body,
            usage,
            test: None,
        })
    }

    /// `first` is the id of the first model, and `none` what a test that reads no model is in.
    pub(super) fn of_test(test: &ImportedTest, [first, none]: [TableId; 2], span: Span) -> Self {
        let mut read = test.models.iter().map(|model| TableId(first.0 + model));
        Self {
            name: test.name.clone(),
            span,
            kind: DbtTest::NAME,
            facts: read.next().unwrap_or(none),
            written: None,
            filter: None,
            filter_window: FactsWindow::default(),
            join_key: None,
            body: Box::new(DbtTest { statement: test.statement.clone() }),
            usage: Usage { other_facts: read.collect(), ..Usage::default() },
            test: Some(test.clone()),
        }
    }

    /// The rule that the `types` of some facts add.
    pub(super) fn of_types(facts: TableId, context: &mut Context<'_>) -> Option<Self> {
        let mut scope = Scope { context, facts, common: None, usage: Usage::default() };
        let body = Box::new(Types::declare(&mut scope)?);
        Some(Self {
            name: Types::rule_of(&scope.spec().name),
            span: scope.spec().path_span,
            kind: Types::NAME,
            facts,
            written: None,
            filter: None,
            filter_window: FactsWindow::default(),
            join_key: None,
            body,
            usage: scope.usage,
            test: None,
        })
    }

    fn planner<'p>(&'p self, specs: &'p PerFacts<FactsSpec>) -> Planner<'p> {
        Planner::new(specs, self.facts, &self.usage, self.filter.as_ref(), self.join_key.as_ref())
    }

    pub(super) fn plan(self, specs: &PerFacts<FactsSpec>) -> PlannedRule {
        let common = self.written.map(|written| &written.common);
        let baseline = common.and_then(|it| it.baseline.as_ref());
        let known_by = baseline.map_or(Vec::new(), Either::known_by);
        let tolerance = common.and_then(|it| Some(it.tolerate.as_ref()?.value.clone()));
        let mut planner = self.planner(specs);
        let claim = self.body.plan(&mut planner);
        planner
            .offences
            .iter_mut()
            .filter(|_| !known_by.is_empty())
            .for_each(|offence| know_by(&mut offence.layout, &known_by));
        planner.offending.retain(|_| tolerance.is_some());
        let parameters = planner.parameters.clone();
        let excusing = planner.excusing;
        let floor = common.and_then(|it| it.min_subjects).map_or(1, |floor| floor.0);
        let (plan, pushdown) = planner.finish(PlanName::Rule(self.name.clone()), &claim, floor);

        // Under other values of these, a row that does not offend may not be mended.
        let mut window = self.usage.window.clone();
        self.usage.other_facts.iter().for_each(|&facts| window.add(&specs[facts].window));
        let is_by_its_row = window.digest().is_none() && self.body.judges_rows_apart() && known_by.is_empty();
        window.add(&self.filter_window);
        window.add(&specs[self.facts].window);
        let window = window.digest();
        let keys_in_window =
            (window.is_some() && is_by_its_row).then(|| self.keys_in_window(specs)).flatten();

        let Self { name, span, kind, facts, written, body, usage, test, .. } = self;
        let is_advisory = common.is_some_and(|it| it.advisory == Some(true))
            || test.as_ref().is_some_and(|it| it.error_if.is_none());
        let place = test.as_ref().map(|test| test.place.clone());
        let position =
            place.as_ref().map_or(format!("rules.{name}"), |(file, line)| format!("{file}:{line}"));
        let rule = Arc::new(Rule {
            id: Some(name.clone()),
            facts: Some(specs[facts].name.clone()),
            modality: if is_advisory { Modality::Deontic } else { Modality::Alethic },
            remedy: common.and_then(|it| Some(it.remedy.as_ref()?.0.clone())),
            place,
            ..Rule::new(position, span, kind, claim.statement, plan)
        });
        let has_baseline = baseline.map_or(!usage.reads_the_clock, |it| !matches!(it, Either::Short(false)));
        let digest = digest::of(written.map(|it| it.canonical.as_str()), facts, &usage, &known_by, specs);
        let digest = test.as_ref().map_or(digest, |test| test.digest.clone());
        PlannedRule {
            name,
            facts,
            rule,
            pushdown,
            usage,
            has_baseline,
            digest,
            tolerance,
            window,
            keys_in_window,
            test,
            body,
            parameters,
            excusing,
        }
    }

    fn keys_in_window(&self, specs: &PerFacts<FactsSpec>) -> Option<Pushdown> {
        let key = self.usage.key.first().map(|_| positions(&self.usage.key))?;
        let mut planner = self.planner(specs);
        let subjects = planner.plan.project(planner.rows, key);
        planner.offenders = vec![(planner.rows, planner.place())];
        let claim = Claim {
            statement: String::new(),
            subjects,
            without_subjects: String::new(),
            needs: Needs::Table,
        };
        Some(planner.finish(PlanName::Window(self.name.clone()), &claim, 0).1)
    }
}

/// `baseline.by` needs its columns in each offending row, and a group or an edge has only its own.
fn refuse_unknown_keys(body: &dyn RuleBody, scope: &mut Scope<'_, '_>) {
    let Some(held) = body.group_columns() else { return };
    for name in scope.known_by() {
        if held.iter().all(|field| column_key(&field.name) != column_key(&name.0)) {
            let message = format!("what breaks this rule has no one value of {}", quoted(&name.0));
            let help = if held.is_empty() { "remove `by`" } else { "name some of the columns of `per`" };
            scope.context.errors.report(ErrorCode::RulesKind, name.span, message, help);
        }
    }
}

fn know_by(layout: &mut Layout, names: &[String]) {
    let held =
        || layout.shape.names().iter().zip(0..).chain(layout.shown.iter().map(|(name, at)| (name, *at)));
    let found =
        |name: &String| Some((name.clone(), held().find(|it| column_key(it.0) == column_key(name))?.1));
    layout.known_by = names.iter().map(found).collect::<Option<_>>().unwrap_or_default();
}

impl PlannedRule {
    /// The facts that it reads, its own first.
    pub fn read_facts(&self) -> impl Iterator<Item = TableId> {
        [self.facts].into_iter().chain(self.usage.other_facts.iter().copied())
    }

    /// Its plan with what the source has answered, and with what its kind makes of its own facts, which are `read`.
    pub fn bind(
        &self,
        (answer, values): (Answer, &SubqueryValues),
        spec: &FactsSpec,
        read: &FactsRead,
        world: &World,
        pool: &mut Pool,
    ) -> (BoundRule<'_>, Matches) {
        let answer = answer.with_count(self.pushdown.own.relation, read.row_count);
        let mut bound = BoundRule { answer, ..BoundRule::new(&self.rule.plan) };
        if !self.pushdown.subqueries.is_empty() {
            bound.plan = Cow::Owned(bound.plan.bound(values));
        }
        let mut matches = match self.pushdown.needs {
            Needs::Edges { nodes: Some(edges), .. } => {
                let edges = bound.rows(edges, world, pool).unwrap_or_default();
                self.body.matches(&Nodes::new(&edges, spec, &read.vocabulary, pool), pool)
            }
            _ => Matches { arguments: self.body.arguments(read, pool), ..Matches::default() },
        };
        for (parameter, rows) in self.parameters.iter().zip(matches.arguments.drain(..)) {
            bound.answer = bound.answer.with_rows(*parameter, rows);
        }

        if let Some(excusing) = self.excusing.and_then(|rows| bound.joined_rows(rows, world, pool)) {
            matches.require_excuses(&excusing, pool);
        }
        if !matches.faults.is_empty() {
            let why = matches.faults.join("; ");
            bound.preconditions.push(Precondition::unchecked(Reason::PatternUnmatched, why));
        }
        (bound, matches)
    }
}
