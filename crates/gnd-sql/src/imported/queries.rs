//! The SQL of one test. Each line that holds a user's SQL ends with it, since that may end in a comment.

use gnd_facts::{ImportedTest, TestForm, TestedRows};

/// The columns that gnd adds to an offending row start so.
pub(super) const SHOWN: &str = "gnd_shown_";
pub(super) const COPIES: &str = "gnd_copies";

/// What stands after `FROM` for some subjects, under the name that dbt gives it.
fn source(TestedRows { relation, filter, .. }: &TestedRows) -> String {
    match filter {
        Some(filter) => format!("(SELECT * FROM {relation} WHERE {filter}\n) dbt_subquery"),
        None => relation.clone(),
    }
}

pub(super) fn count(rows: &TestedRows) -> String {
    format!("SELECT count(*) FROM {}", source(rows))
}

/// The columns that a test is about, and the rows that it looks for among its subjects.
pub(super) fn suspects(form: &TestForm) -> (&[String], String) {
    match form {
        TestForm::Rows { columns, offends } => (columns, offends.clone()),
        TestForm::Values { column, accepted } => {
            (std::slice::from_ref(column), format!("({column}) NOT IN ({accepted})"))
        }
        TestForm::Repeats { columns, skips_nulls: true } => {
            (columns, format!("({}) IS NOT NULL", columns[0]))
        }
        TestForm::Repeats { columns, .. } => (columns, "1 = 1".into()),
        TestForm::Reference { column, parent, field } => {
            let parents = format!("(SELECT {field} AS gnd_parent FROM {parent}) gnd_parents");
            let offends = format!(
                "({column}) IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {parents} WHERE ({column}) = gnd_parent)"
            );
            (std::slice::from_ref(column), offends)
        }
        TestForm::Query(_) => (&[], String::new()),
    }
}

/// It has a row for each that dbt's own query has.
fn failures(test: &ImportedTest) -> String {
    let (columns, condition) = suspects(&test.form);
    let rows = || format!("SELECT 1 AS gnd_failure FROM {} WHERE {condition}\n", source(&test.subjects[0]));
    match &test.form {
        TestForm::Query(sql) => format!("{sql}\n"),
        TestForm::Rows { .. } | TestForm::Reference { .. } => rows(),
        TestForm::Values { .. } => format!("{}GROUP BY {}", rows(), columns[0]),
        TestForm::Repeats { .. } => format!("{}GROUP BY {} HAVING count(*) > 1", rows(), columns.join(", ")),
    }
}

/// The number of failures, and whether that is an error and a warning, each as 1 or 0.
pub(super) fn verdict(test: &ImportedTest) -> String {
    let number = test.calculation.as_deref().unwrap_or("count(*)");
    let passes = |threshold: &String| format!("CASE WHEN {number} {threshold} THEN 1 ELSE 0 END");
    let is_an_error = test.error_if.as_ref().map_or("0".into(), passes);
    let limit = test.limit.as_ref().map(|limit| format!(" LIMIT {limit}")).unwrap_or_default();
    format!(
        "SELECT {number}, {is_an_error}, {} FROM ({}{limit}) dbt_internal_test",
        passes(&test.warn_if),
        failures(test)
    )
}

/// In brackets. For a test of gnd's own making, it has the columns that the test is about, and then all cells.
pub(super) fn offenders(test: &ImportedTest) -> String {
    let (columns, condition) = suspects(&test.form);
    let shown = String::from_iter(
        columns.iter().enumerate().map(|(at, column)| format!("{column} AS {SHOWN}{at}, ")),
    );
    let rows = || {
        format!("gnd_rows.* FROM (SELECT * FROM {} WHERE {condition}\n) gnd_rows", source(&test.subjects[0]))
    };
    match &test.form {
        TestForm::Query(sql) => format!("({sql}\n)"),
        TestForm::Repeats { .. } => {
            let copies = format!("count(*) OVER (PARTITION BY {}) AS {COPIES}", columns.join(", "));
            format!("(SELECT * FROM (SELECT {shown}{copies}, {}) gnd_groups WHERE {COPIES} > 1)", rows())
        }
        _ => format!("(SELECT {shown}{})", rows()),
    }
}
