//! Many populations under one model. Of each report only a summary is kept.

use std::io::{self, Write};

use gnd_core::Issues;
use gnd_core::words::{counted, loggable};

use crate::report::{Counts, Grade};
use crate::{Judgement, Report, RunOutcome, issues};

pub struct Batch {
    /// The validation of the model.
    pub of_model: Report,
    pub model_file: String,
    pub model_sha256: String,
    pub rows: Vec<BatchRow>,
}

pub struct BatchRow {
    pub(crate) population: String,
    pub(crate) outcome: RunOutcome,
    pub(crate) counts: Counts,
    pub(crate) failing: Vec<String>,
    pub(crate) issues: Issues,
}

impl BatchRow {
    pub fn new(population: String, report: Report) -> Self {
        let verdicts = report.judgement().into_iter().flat_map(|judgement| &judgement.verdicts);
        let failing = verdicts.filter(|verdict| verdict.grade() == Grade::Fail);
        let failing = failing.map(|verdict| verdict.rule.position.clone()).collect();
        let outcome = report.outcome();
        let counts = report.judgement().map(Judgement::counts).unwrap_or_default();
        Self { population, outcome, counts, failing, issues: report.issues }
    }
}

impl Batch {
    /// The gravest outcome of any file.
    pub fn outcome(&self) -> RunOutcome {
        use RunOutcome::*;
        let found = |outcome: &RunOutcome| {
            self.of_model.outcome() == *outcome || self.rows.iter().any(|row| row.outcome == *outcome)
        };
        let outcomes = [InternalError, IllFormed, Violated, Indeterminate, Inadequate];
        outcomes.into_iter().find(found).unwrap_or(Accepted)
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for row in &self.rows {
            writeln!(out, "[{}] {}: {}", row.outcome.word(), loggable(&row.population), row.counts)?;
            let errors = row.issues.errors.iter().map(issues::one_line);
            for line in row.failing.iter().map(|rule| format!("fails {rule}")).chain(errors) {
                writeln!(out, "    {}", loggable(&line))?;
            }
        }
        writeln!(out, "{}: {}", counted(self.rows.len(), "population", "populations"), self.outcome().word())
    }
}
