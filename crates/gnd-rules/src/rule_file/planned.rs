//! A valid rule, its one plan, and that plan bound to the facts of one side.

use std::sync::Arc;

use gnd_core::{ErrorCode, Pool, Span, TableId};
use gnd_document::Spanned;
use gnd_engine::{Answer, BoundRule, Precondition, Reason, Relation, World};
use gnd_facts::{FactsRead, FactsSpec, Needs, PerFacts, Pushdown};

use super::graph::{Matches, Nodes};
use super::kinds::{RuleBody, Types};
use super::planner::Planner;
use super::scope::{Context, Scope, Usage};
use super::written::WrittenRule;
use super::{digest, sql};
use crate::{Modality, Rule};

/// A valid rule that waits for the others, which may yet widen its table.
pub(super) struct Declared<'w> {
    pub(super) name: String,
    span: Span,
    kind: &'static str,
    facts: TableId,
    written: Option<&'w WrittenRule>,
    filter: Option<sql::RowCondition>,
    body: Box<dyn RuleBody>,
    usage: Usage,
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
    /// Equal digests give equal keys for equal facts.
    pub digest: String,
    body: Box<dyn RuleBody>,
    /// Those that the body fills from the nodes of a graph.
    parameters: Vec<Relation>,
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
        let filter = common.filter.as_ref().map(|text| sql::condition(text, &mut scope));
        let (kind, declare) = kind?;
        let body = declare(&mut scope)?;
        let filter = filter.map_or(Some(None), |parsed| parsed.map(Some))?;
        let Scope { facts, usage, .. } = scope;
        let Spanned { value: name, span } = name.clone();
        Some(Self { name, span, kind, facts, written: Some(written), filter, body, usage })
    }

    /// The rule that the `types` of some facts add, if they have any.
    pub(super) fn of_types(facts: TableId, context: &mut Context<'_>) -> Option<Self> {
        let mut scope = Scope { context, facts, common: None, usage: Usage::default() };
        let body = Box::new(Types::declare(&mut scope)?);
        let name = format!("{}.types", scope.spec().name);
        let span = scope.spec().path_span;
        let usage = scope.usage;
        Some(Self { name, span, kind: Types::NAME, facts, written: None, filter: None, body, usage })
    }

    pub(super) fn plan(self, specs: &PerFacts<FactsSpec>) -> PlannedRule {
        let Self { name, span, kind, facts, written, filter, body, usage } = self;
        let common = written.map(|written| &written.common);
        let mut planner = Planner::new(specs, facts, &usage.views, filter.as_ref());
        let claim = body.plan(&mut planner);
        let parameters = planner.parameters.clone();
        let floor = common.and_then(|it| it.min_subjects).map_or(1, |floor| floor.0);
        let (plan, pushdown) = planner.finish(&name, &claim, floor);
        let is_advisory = common.is_some_and(|it| it.advisory == Some(true));
        let rule = Arc::new(Rule {
            id: Some(name.clone()),
            facts: Some(specs[facts].name.clone()),
            modality: if is_advisory { Modality::Deontic } else { Modality::Alethic },
            remedy: common.and_then(|it| Some(it.remedy.as_ref()?.0.clone())),
            ..Rule::new(format!("rules.{name}"), span, kind, claim.statement, plan)
        });
        let has_baseline = common.and_then(|it| it.baseline).unwrap_or(!usage.reads_the_clock);
        let digest = digest::of(written.map(|it| it.canonical.as_str()), &usage, specs);
        PlannedRule { name, facts, rule, pushdown, usage, has_baseline, digest, body, parameters }
    }
}

impl PlannedRule {
    /// The facts that it reads, its own first.
    pub fn read_facts(&self) -> impl Iterator<Item = TableId> {
        self.pushdown.scans().map(|scan| scan.facts)
    }

    /// Its plan with what the source has answered, and with the nodes that its patterns match. `read` are its own facts.
    pub fn bind(
        &self,
        answer: Answer,
        spec: &FactsSpec,
        read: &FactsRead,
        world: &World,
        pool: &mut Pool,
    ) -> (BoundRule<'_>, Matches) {
        let answer = answer.with_count(self.pushdown.own.relation, read.row_count);
        let mut bound = BoundRule { answer, ..BoundRule::new(&self.rule.plan) };
        let Needs::Edges { nodes: Some(edges), .. } = self.pushdown.needs else {
            return (bound, Matches::default());
        };
        let nodes =
            Nodes::new(&bound.rows(edges, world, pool).unwrap_or_default(), spec, &read.vocabulary, pool);
        let mut matches = self.body.matches(&nodes, pool);
        for (parameter, rows) in self.parameters.iter().zip(matches.arguments.drain(..)) {
            bound.answer = bound.answer.with_rows(*parameter, rows);
        }
        if !matches.faults.is_empty() {
            bound
                .preconditions
                .push(Precondition::unchecked(Reason::PatternUnmatched, matches.faults.join("; ")));
        }
        (bound, matches)
    }
}
