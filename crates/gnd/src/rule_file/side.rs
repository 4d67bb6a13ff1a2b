//! One side of a comparison, once it is read. Today's folder, an earlier one and a commit are all judged here.

use gnd_core::words::quoted;
use gnd_core::{Facts, Pool, Stored, TableId};
use gnd_engine::expression::SubqueryValues;
use gnd_engine::{Answer, BoundRule, Finding, Precondition, Reason, RulePlan, Settings, World, judge_all};
use gnd_facts::{Answers, FactsRead, FactsSpec, PerFacts, Pushdown, ReadLog, Scan};
use gnd_report::Threshold;
use gnd_rules::rule_file::{Matches, PlannedRule, ReadStep};

use super::loaded::Loaded;

pub(super) struct Side {
    /// With the columns that their rows are known by, and the values of the subqueries in their filters.
    pub(super) specs: PerFacts<FactsSpec>,
    pub(super) reads: PerFacts<FactsRead>,
    /// False for facts that are not there, and for those that no rule needs.
    pub(super) is_read: PerFacts<bool>,
    pub(super) world: World,
    pub(super) log: ReadLog,
    pub(super) answers: Answers,
    /// It lacks those of the subqueries whose facts are not there.
    pub(super) values: SubqueryValues,
    /// By their names. It lacks those whose SQL failed.
    pub(super) tests: foldhash::HashMap<String, RanTest>,
    /// In a base, the facts that were not read again, since their files are those of the head.
    pub(super) unchanged: foldhash::HashSet<TableId>,
}

/// What the engine has found for a test of a dbt project.
pub(super) struct RanTest {
    pub(super) plan: RulePlan,
    /// The same, without any rows that a baseline could not tell apart.
    pub(super) keys: RulePlan,
    pub(super) threshold: Option<Threshold>,
}

impl Side {
    /// Nothing is read yet.
    pub(super) fn new(specs: PerFacts<FactsSpec>) -> Self {
        Self {
            reads: specs.iter().map(FactsRead::lacking).collect(),
            is_read: specs.iter().map(|_| false).collect(),
            specs,
            world: World::default(),
            log: ReadLog::default(),
            answers: Answers::default(),
            values: SubqueryValues::default(),
            tests: foldhash::HashMap::default(),
            unchanged: foldhash::HashSet::default(),
        }
    }

    pub(super) fn has(&self, step: ReadStep) -> bool {
        match step {
            ReadStep::Facts(id) => self.is_read[id],
            ReadStep::Subquery(id) => self.values.contains_key(&id),
        }
    }

    /// The first column of some views that must be there, and is not.
    pub(super) fn absent(&self, facts: TableId, views: &[usize]) -> Option<&str> {
        let spec = &self.specs[facts];
        let mut absent = spec.columns_of(views).filter(|column| self.reads[facts].absent.contains(column));
        absent
            .find(|&column| !spec.columns[column].is_optional)
            .map(|column| spec.columns[column].name.as_str())
    }

    /// Why a plan cannot be run, if something that it reads is not there.
    pub(super) fn missing(&self, plan: &Pushdown) -> Option<String> {
        let lack = |scan: &Scan| {
            let name = &self.specs[scan.facts].name;
            match self.is_read[scan.facts] {
                true => self
                    .absent(scan.facts, &scan.views)
                    .map(|column| format!("{name} has no column {}", quoted(column))),
                false => Some(format!("{name} could not be read")),
            }
        };
        let has_values = ReadStep::before(plan).all(|step| self.has(step));
        plan.scans()
            .find_map(lack)
            .or_else(|| (!has_values).then(|| "a subquery reads what is not there".into()))
    }

    /// `None` for facts that were not read.
    pub(super) fn row_count(&self, facts: TableId) -> Option<usize> {
        self.is_read[facts].then_some(self.reads[facts].row_count)
    }

    /// Takes some facts as the head has read them, with what the plans on single rows have found there.
    pub(super) fn adopt(&mut self, head: &Self, facts: TableId, offered: &[&Pushdown]) {
        self.specs[facts] = head.specs[facts].clone();
        self.reads[facts] = head.reads[facts].clone();
        self.is_read[facts] = true;
        self.unchanged.insert(facts);
        let plans = offered.iter().filter(|plan| plan.own.facts == facts && plan.runs_on_batches());
        self.answers.extend(plans.map(|plan| (plan.name.clone(), head.answer(plan))));
    }

    /// Gives the evaluator the rows that have been read so far.
    pub(super) fn update_the_world(&mut self) {
        let stored =
            |read: &FactsRead| Stored { rows: read.rows.clone(), complete: true, ..Stored::default() };
        self.world = World::from(Facts(self.reads.iter().map(stored).collect()));
    }

    pub(super) fn answer(&self, plan: &Pushdown) -> Answer {
        self.answers.get(&plan.name).cloned().unwrap_or_default()
    }

    fn bound<'r>(&self, rule: &'r PlannedRule, pool: &mut Pool) -> (BoundRule<'r>, Matches) {
        let given = (self.answer(&rule.pushdown), &self.values);
        let (bound, matches) =
            rule.bind(given, &self.specs[rule.facts], &self.reads[rule.facts], &self.world, pool);
        let work = format!("judging the rule {} in {}", quoted(&rule.name), self.specs[rule.facts].name);
        (BoundRule { work, ..bound }, matches)
    }

    pub(super) fn bind<'r>(&'r self, rule: &'r PlannedRule, pool: &mut Pool) -> (BoundRule<'r>, Matches) {
        let why = match (self.tests.get(&rule.name), &rule.test) {
            (Some(ran), _) => return (BoundRule::new(&ran.plan), Matches::default()),
            (None, Some(_)) => "its SQL failed".into(),
            (None, None) if let Some(why) = self.missing(&rule.pushdown) => why,
            (None, None) => return self.bound(rule, pool),
        };
        let preconditions = vec![Precondition::unchecked(Reason::FactsMissing, why)];
        (BoundRule { preconditions, ..BoundRule::new(&rule.rule.plan) }, Matches::default())
    }

    /// Keys are taken whatever a rule's preconditions.
    pub(super) fn bind_for_keys<'r>(&'r self, rule: &'r PlannedRule, pool: &mut Pool) -> BoundRule<'r> {
        let bound = self
            .tests
            .get(&rule.name)
            .map_or_else(|| self.bound(rule, pool).0, |ran| BoundRule::new(&ran.keys));
        BoundRule { preconditions: Vec::new(), ..bound }
    }

    pub(super) fn judge(&self, loaded: &Loaded<'_>, rules: &[BoundRule<'_>], pool: &Pool) -> Vec<Finding> {
        let join_rows = loaded.job.limits.join_rows;
        judge_all(rules, &self.world, pool, Settings { strict: false, join_rows })
    }
}
