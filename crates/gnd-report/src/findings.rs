//! What each rule found, for a program that holds the report in memory.

use gnd_engine::Novelty;

use crate::Report;
use crate::rows::Row;

pub struct RuleResult {
    pub name: String,
    pub verdict: &'static str,
    pub message: String,
    /// The name of its facts.
    pub facts: Option<String>,
    pub subjects: usize,
    /// Without a baseline, all its violations.
    pub new: usize,
    pub known: usize,
}

pub struct OffendingRow<'a>(Row<'a>);

impl Report {
    pub fn results(&self) -> Vec<RuleResult> {
        let Some(judgement) = self.judgement() else { return Vec::new() };
        let results = judgement.all().map(|verdict| {
            let violations = verdict.violations();
            RuleResult {
                name: verdict.rule.name().into(),
                verdict: verdict.grade().word(),
                message: self.headline(verdict, &judgement.pool),
                facts: verdict.rule.facts.clone(),
                subjects: verdict.finding.subjects,
                new: violations.fresh,
                known: violations.standing,
            }
        });
        results.collect()
    }

    /// Those of one of its [results](Self::results), with the new ones first.
    pub fn offending_rows(&self, rule: usize) -> impl Iterator<Item = OffendingRow<'_>> {
        let verdict = self.judgement().and_then(|judgement| Some((judgement.all().nth(rule)?, judgement)));
        let rows = verdict.into_iter().flat_map(|(verdict, judgement)| verdict.rows(judgement));
        rows.filter(|row| !row.is_link()).map(OffendingRow)
    }
}

impl<'a> OffendingRow<'a> {
    /// Its file, and its line there, which counts from one.
    pub fn place(&self) -> Option<(&'a str, u32)> {
        self.0.place()
    }

    pub fn is_new(&self) -> bool {
        self.0.novelty != Some(Novelty::Standing)
    }

    pub fn in_words(&self) -> String {
        self.0.sentence()
    }
}
