//! Runs the tests of a rule file's dbt project, after its own rules.

use gnd_core::words::{counted, quoted};
use gnd_core::{Diagnostic, ErrorCode, TableId};

use gnd_facts::{ImportedTest, SourceError, TestResult};
use gnd_report::{Leniency, Threshold};
use gnd_rules::rule_file::plans_of_test;

use super::reader::{SideReader, Vantage};
use super::side::{RanTest, Side};

/// `None` if there is nothing to say beyond its rows.
fn threshold(test: &ImportedTest, result: &TestResult) -> Option<Threshold> {
    let (leniency, key, bound) = match &test.error_if {
        Some(bound) if result.is_an_error => (Leniency::None, "meets `error_if", bound),
        _ if result.is_a_warning => (Leniency::Warning, "meets `warn_if", &test.warn_if),
        _ => (Leniency::Pass, "does not meet `warn_if", &test.warn_if),
    };
    let failures = result
        .failures
        .parse()
        .map_or(result.failures.clone(), |count| counted(count, "failure", "failures"));
    let is_plain = test.error_if.iter().chain([&test.warn_if]).all(|bound| bound.replace(' ', "") == "!=0");
    (!is_plain).then(|| Threshold { said: format!("dbt counts {failures}, which {key}: {bound}`"), leniency })
}

impl SideReader<'_, '_> {
    pub(super) fn run_tests(&mut self, side: &mut Side) -> Option<()> {
        let file = &self.loaded.file;
        let tests = file.tests();
        let Some(suite) = self.loaded.imported.as_ref().filter(|_| !tests.is_empty()) else {
            return Some(());
        };
        if matches!(self.vantage, Vantage::Base { .. }) {
            let span = file.rules.last()?.rule.span;
            let message = "a database cannot be read as it was, so the failures of dbt's tests are all new";
            let help = "write a snapshot with `gnd snapshot -o FILE`, and give that to --baseline";
            self.issues.extend(
                self.loaded.placed([Diagnostic::warning(ErrorCode::BaselineLacks, span, message).help(help)]),
            );
            return Some(());
        }
        let ran = self.sources.databases.run_tests(&suite.database, &tests, suite.threads, self.pool);
        let ran = self
            .issues
            .take(ran.map_err(|(place, error)| gnd_core::Issues::from(error.into_issue(&place, "$.dbt"))))?;
        for (model, rows) in ran.row_counts {
            let facts = TableId(file.first_model.0 + model);
            side.is_read[facts] = true;
            side.reads[facts].row_count = rows;
            // The manifest decides which schema is read, so the report names it.
            let relation = tests
                .iter()
                .flat_map(|test| &test.subjects)
                .find(|rows| rows.model == model)
                .map(|rows| &rows.relation);
            side.reads[facts].details.extend(
                relation
                    .filter(|name| !name.starts_with('('))
                    .map(|name| format!("tested in {}", gnd_core::secrets::masked(name))),
            );
        }
        for (test, result) in tests.into_iter().zip(ran.results) {
            match result {
                Ok(result) => {
                    let [plan, keys] = plans_of_test(test, &result, self.pool);
                    side.tests.insert(
                        test.name.clone(),
                        RanTest { plan, keys, threshold: threshold(test, &result) },
                    );
                }
                Err(error) => {
                    let message = format!("{} cannot be run: {}", quoted(&test.name), error.message);
                    let error = SourceError::new(ErrorCode::DbtTest, message, error.help).at(test.place.1);
                    self.issues.error(error.into_issue(&test.place.0, "$.dbt"));
                }
            }
        }
        Some(())
    }
}
