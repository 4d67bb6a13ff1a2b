//! Seeded property tests. A failure prints its seed, rule and facts.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers may fail as the test may")]

mod derivations;
mod generate;
mod graph_rules;
mod moments;
mod naive;
mod naive_guarded;
mod rule_file;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use verdict::Verdict;

use self::naive::{Outcome, canonical};
use self::support::{items, model, population};

struct Folder(TempDir);

impl Folder {
    fn new(rules: &[Json], head: &Json, base: &Json) -> Self {
        Self::of([model(rules), population(head), population(base)])
    }

    fn of(files: [Json; 3]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in ["model.json", "head.json", "base.json"].into_iter().zip(files) {
            std::fs::write(folder.path().join(name), content.to_string()).unwrap();
        }
        Self(folder)
    }

    fn report(&self, strict: bool) -> Json {
        let [model, head, base] =
            ["model.json", "head.json", "base.json"].map(|name| self.0.path().join(name));
        let report: Json =
            serde_json::from_str(&gnd::Check::new(model, head).baseline(base).strict(strict).run().to_json())
                .unwrap();
        assert_eq!(report["issues"], json!([]));
        report
    }
}

fn outcome(verdict: &Json) -> Outcome {
    match verdict["verdict"].as_str().unwrap() {
        "pass" => Outcome::Pass,
        "vacuous" => Outcome::Vacuous,
        "unchecked" => Outcome::Unchecked,
        _ => Outcome::broken(items(&verdict["offending_facts"]).to_vec()),
    }
}

#[verdict::test]
fn the_engine_agrees_with_a_naive_evaluator(v: &Verdict) {
    let mut reached = BTreeSet::new();
    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let (rule, head, base) =
            (generate::rule(&mut random), generate::facts(&mut random, 1), generate::facts(&mut random, 1));
        let strict = random.bool();
        let report = Folder::new(std::slice::from_ref(&rule), &head, &base).report(strict);
        let [in_head, in_base] = [&head, &base].map(|facts| naive::judge(&rule, facts, strict));
        let case = format!("seed {seed}, strict {strict}\n{rule}\nhead {head}\nbase {base}");
        let verdict = &report["verdicts"][0];
        assert_eq!(outcome(verdict), in_head, "{case}");
        let counts =
            ["new", "standing", "resolved"].map(|count| report["baseline"][count].as_u64().unwrap() as usize);
        assert_eq!(counts, in_head.against(&in_base), "{case}");
        let is_new = |row: &Json| !in_base.keys().contains(&canonical(row));
        let marks =
            items(&verdict["offending_facts"]).iter().map(|row| if is_new(row) { "new" } else { "standing" });
        if let Outcome::Broken(_) = in_head {
            assert_eq!(verdict["row_novelty"], marks.collect::<Json>(), "{case}");
        }
        reached.insert(format!(
            "{} {}",
            rule["type"].as_str().unwrap(),
            verdict["verdict"].as_str().unwrap()
        ));
    }
    let verdicts = generate::FAMILIES
        .iter()
        .chain(&["guarded"])
        .flat_map(|family| ["pass", "fail", "vacuous"].map(|verdict| format!("{family} {verdict}")));
    v.p_all(
        "the cases reach every verdict of every family",
        verdicts.chain(["guarded unchecked".into()]),
        |verdict| reached.contains(verdict),
    );
}

/// The verdicts and key counts are the same after `change` is made to every list of rows.
fn claim_unchanged_by(v: &Verdict, change: impl Fn(&mut Rng, &str, &mut Vec<Json>)) {
    let cases = (0..100).filter_map(|seed| {
        let mut random = Rng::with_seed(seed);
        let rules: Vec<Json> = (0..12).map(|_| generate::rule(&mut random)).collect();
        let sides = [generate::facts(&mut random, 1), generate::facts(&mut random, 1)];
        let mut changed = sides.clone();
        for (name, rows) in changed.iter_mut().flat_map(|facts| facts.as_object_mut().unwrap()) {
            change(&mut random, name, rows.as_array_mut().unwrap());
        }
        if changed == sides {
            return None;
        }
        Some([sides, changed].map(|[head, base]| {
            let report = Folder::new(&rules, &head, &base).report(false);
            (
                report["verdicts"].clone(),
                ["new", "standing", "resolved"].map(|count| report["baseline"][count].clone()),
            )
        }))
    });
    v.min(50).p_all("the change leaves the report alone", cases, |[before, after]| before == after);
}

#[verdict::test]
fn the_order_of_rows_changes_nothing(v: &Verdict) {
    claim_unchanged_by(v, |random, _, rows| random.shuffle(rows));
}

#[verdict::test]
fn the_spelling_of_a_number_changes_nothing(v: &Verdict) {
    claim_unchanged_by(v, |random, name, rows| {
        for row in rows.iter_mut().filter(|_| ["scores", "aims", "tagged"].contains(&name)) {
            if let Some(number) = row[1].as_f64().filter(|_| random.bool()) {
                row[1] = json!(if number == 0.0 { -0.0 } else { number });
            }
        }
    });
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let mut random = Rng::with_seed(0);
    let rules: Vec<Json> = (0..40).map(|_| generate::rule(&mut random)).collect();
    // Large enough that the operators split their work.
    let folder = Folder::new(&rules, &generate::facts(&mut random, 8_000), &generate::facts(&mut random, 10));
    let [one, several] = ["1", "5"].map(|threads| {
        let arguments =
            "check model.json head.json --baseline base.json --format json --max-join-rows 200000 --threads"
                .split(' ');
        Command::new(env!("CARGO_BIN_EXE_gnd"))
            .current_dir(folder.0.path())
            .args(arguments)
            .arg(threads)
            .output()
            .unwrap()
    });
    assert_eq!(one.status.code(), Some(1));
    assert!(one == several, "the reports differ");
}
