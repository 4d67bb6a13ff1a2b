//! Checks one population against a model.

use std::path::Path;

use gnd_core::{Facts, Issues, Pool, Source, sha256_hex};
use gnd_document::read_source;
use gnd_engine::{BoundRule, Finding, Settings, Spellings, Status, World, judge_all, place};
use gnd_report::{Baseline, Body, Coverage, Judgement, Report, Verdict};

use super::load::LoadedModel;
use super::redact;
use crate::base;
use crate::job::Job;
use crate::matching::Keying;
use crate::suite::{self, Earlier, Judged, Sides, Suite};

pub(super) fn run(job: &Job, loaded: &LoadedModel, head: &Path, report: &mut Report) -> Option<Body> {
    suite::check(&ModelSuite { job, loaded, head }, loaded.model.pool.clone(), report).map(Body::Judged)
}

struct ModelSuite<'a> {
    job: &'a Job,
    loaded: &'a LoadedModel,
    head: &'a Path,
}

/// The facts of one side, and what follows from them.
struct Population {
    stated: Facts,
    world: World,
    spellings: Spellings,
}

impl ModelSuite<'_> {
    fn derived(&self, stated: Facts, pool: &mut Pool) -> Population {
        let model = &self.loaded.model;
        let _work = gnd_core::memory::Work::start("deriving the facts of the model".into());
        let mut facts = stated.clone();
        let spellings = model.moments.unify(&mut facts, &model.program, pool);
        Population { stated, world: World::derive(facts, &model.program, pool, &self.job.limits), spellings }
    }

    /// Those of the rules, and then those of the derivations.
    fn findings(&self, Population { world, spellings, .. }: &Population, pool: &Pool) -> Vec<Finding> {
        let model = &self.loaded.model;
        let join_rows = self.job.limits.join_rows;
        let mut all = Vec::new();
        // An empty claim that nothing follows is a true one, so a derivation is never vacuous.
        for (rules, strict) in [(&model.rules, self.job.strict), (&model.derivations, false)] {
            let bound = rules.iter().map(|rule| BoundRule {
                work: format!("judging {}", rule.name()),
                ..BoundRule::new(&rule.plan)
            });
            let bound = Vec::from_iter(bound);
            for (mut finding, rule) in
                judge_all(&bound, world, pool, Settings { strict, join_rows }).into_iter().zip(rules)
            {
                spellings.restore(&mut finding, &rule.plan, world, pool, join_rows);
                all.push(finding);
            }
        }
        all
    }
}

impl Suite for ModelSuite<'_> {
    type Head = Population;
    type Base = Population;

    fn read(&self, pool: &mut Pool, report: &mut Report) -> Option<Sides<Population, Population>> {
        let &Self { job, loaded, head: path } = self;
        job.progress.stage(&format!("reading {}", path.display()));
        let (head, ()) =
            loaded.population(job, read_source(path, &job.limits), pool, "", &mut report.issues, |_| ())?;
        let mut base = None;
        if let Some(given) = &job.baseline {
            job.progress.stage(&format!("reading {}", given.display()));
            let describe = |source: &Source| Baseline::of_facts(given, sha256_hex(source.bytes()));
            let file = base::population(given, path, &job.limits);
            base = Some(loaded.population(job, file, pool, base::PREFIX, &mut report.issues, describe)?);
        }
        job.progress.stage("judging");
        Some((self.derived(head, pool), base.map(|(facts, baseline)| (self.derived(facts, pool), baseline))))
    }

    fn judge_head(
        &self,
        head: &Population,
        _: Option<&Population>,
        pool: &mut Pool,
    ) -> Result<Vec<Judged>, Issues> {
        let rules = self.loaded.model.rules.iter().chain(&self.loaded.model.derivations).cloned();
        let judged = |(rule, finding)| Judged { verdict: Verdict::new(rule, finding, None), chains: None };
        Ok(rules.zip(self.findings(head, pool)).map(judged).collect())
    }

    fn judge_base(&self, base: &Population, _: &Population, _: &[Judged], pool: &mut Pool) -> Vec<Earlier> {
        self.findings(base, pool).into_iter().map(|finding| Earlier::new(finding, Keying::Exact)).collect()
    }

    fn finish(
        &self,
        head: Population,
        _: Option<Population>,
        judgement: &mut Judgement,
        _: &mut Issues,
    ) -> Option<()> {
        let model = &self.loaded.model;
        judgement.derivations = judgement.verdicts.split_off(model.rules.len());
        judgement.files = vec![self.head.display().to_string()];
        for (fact_type, stored) in model.vocabulary.fact_types.iter().zip(&head.stated.0) {
            judgement.coverage.push(Coverage {
                is_complete: stored.complete,
                reference: fact_type.owner.map(|owner| model.references[owner].id.clone()),
                ..Coverage::new(&fact_type.id, stored.rows.len())
            });
        }
        let facts = head.spellings.written(head.world.facts);
        if redact::applies(self.job, model) {
            redact::conceal(judgement, model, &head.stated, &facts);
        }
        // This comes after redaction, so that no place points at a hidden value.
        for Verdict { rule, finding, .. } in judgement.verdicts.iter_mut().chain(&mut judgement.derivations) {
            if finding.status == Status::Broken {
                finding.parts.iter_mut().for_each(|part| place(part, &rule.plan, &facts));
            }
        }
        Some(())
    }
}
