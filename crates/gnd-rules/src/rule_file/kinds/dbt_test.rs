//! A test of a dbt project. Its engine judges it, so its plan only lists what that has found.

use gnd_core::{Pool, Table, Value, column};
use gnd_engine::{
    Comparator, Condition, Layout, Offence, Plan, Precondition, Relation, RowShape, RulePlan, Window,
};
use gnd_facts::{ImportedTest, TestForm, TestResult};

use super::RuleBody;
use crate::rule_file::breaches::assignments;
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::sql::constant_items;

pub(in crate::rule_file) struct DbtTest {
    pub(in crate::rule_file) statement: String,
}

impl DbtTest {
    pub(in crate::rule_file) const NAME: &str = "dbt";
    pub(super) const EXPLAINED: [&str; 2] = [
        "a data test of a dbt project. Its verdict is that of `dbt test`, unless it has nothing to judge",
        "`dbt: .`, beside `version`",
    ];
}

impl RuleBody for DbtTest {
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        planner.of_rows_with(&[], self.statement.clone())
    }
}

/// Whether a column holds the same on any day, whichever rows offend.
fn is_constant(name: &str, cells: &[Value], constants: &[String]) -> bool {
    let is_unnamed =
        !name.starts_with(char::is_alphabetic) || name.contains('(') || ["int4", "text"].contains(&name);
    let name = if is_unnamed { String::new() } else { name.to_lowercase() };
    constants.contains(&name)
        || cells.iter().all(|cell| [Value::NULL, Value::TRUE, Value::FALSE].contains(cell))
}

fn has_keys(test: &ImportedTest, TestResult { rows, names, .. }: &TestResult) -> bool {
    let TestForm::Query(sql) = &test.form else { return !rows.is_empty() };
    let constants = if rows.is_empty() { Vec::new() } else { constant_items(sql) };
    !names.iter().zip(rows.columns()).all(|(name, cells)| is_constant(name, cells, &constants))
}

fn offences(test: &ImportedTest, result: &TestResult, plan: &mut Plan, pool: &mut Pool) -> Vec<Offence> {
    let (rows, names, summary) = match result.rows.is_empty() {
        false => (result.rows.clone(), result.names.clone(), ["row breaks it", "rows break it"]),
        true => {
            let number = gnd_core::cell::Decimal::loose(&result.failures).map(|number| pool.decimal(&number));
            let cell = number.unwrap_or_else(|| pool.text(&result.failures));
            (Table::new(vec![column(vec![cell])], 1), vec!["failures".into()], ["result breaks it"; 2])
        }
    };
    let rows = plan.constant(rows);
    if test.key.is_empty() || result.rows.is_empty() {
        return vec![listed(rows, names, summary, plan)];
    }
    // A null in its key says nothing of which row it is, so such a row is known by all its cells.
    let keyed = plan.present(rows, 0..test.key.len());
    let lacks = |at| Condition::column(at, Comparator::Equal, Value::NULL);
    let others = plan.filter(rows, Condition::Any((0..test.key.len()).map(lacks).collect()));
    [plan.project(keyed, 0..names.len()), others]
        .map(|rows| listed(rows, names.clone(), summary, plan))
        .into()
}

/// The columns after those with `names` only tell the rows apart.
fn listed(rows: Relation, names: Vec<String>, summary: [&'static str; 2], plan: &mut Plan) -> Offence {
    let shown = names.len();
    let width = rows.width();
    let numbered = plan.window(rows, 0..shown, Window::Rank);
    let phrase = assignments(&names);
    let headings = names.iter().cloned().zip(0..).collect();
    let layout = Layout::new(RowShape::Numbered { names, shown_from: 2 }, phrase, summary);
    Offence {
        rows: plan.project(numbered, (0..shown).chain([width]).chain(shown..width)),
        layout: Layout { headings, identity: shown + 1..width + 1, ..layout },
    }
}

/// The plan that gives a test's finding, and the one that gives its keys.
pub fn plans_of_test(test: &ImportedTest, result: &TestResult, pool: &mut Pool) -> [RulePlan; 2] {
    let mut plan = Plan::default();
    let subjects = if test.subjects.is_empty() { 1 } else { result.subjects };
    let is_broken = result.is_an_error || result.is_a_warning;
    let offences = if is_broken || !result.rows.is_empty() {
        offences(test, result, &mut plan, pool)
    } else {
        Vec::new()
    };
    let why = match &test.subjects[..] {
        [rows] if rows.filter.is_some() => "no row passes its `where`",
        [_] => "its model has no rows",
        _ => "its models have no rows",
    };
    // A test that fails on an empty table has judged that table.
    let precondition = match (subjects, test.min_subjects) {
        _ if is_broken => None,
        (0, 0) => Some(Precondition::Excused { when: Vec::new(), why: why.into() }),
        (0, _) => Some(Precondition::Vacuous { when: Vec::new(), why: why.into() }),
        (_, floor) => Some(Precondition::Floor(floor)),
    };
    let subjects = plan.constant(Table::new(Vec::new(), subjects));
    let preconditions = Vec::from_iter(precondition);
    let whole = RulePlan {
        plan,
        preconditions,
        offences,
        preconditions_of_a_pass: Vec::new(),
        subjects,
        without_subjects: why.into(),
    };
    let keys = RulePlan {
        offences: if has_keys(test, result) { whole.offences.clone() } else { Vec::new() },
        ..whole.clone()
    };
    [whole, keys]
}
