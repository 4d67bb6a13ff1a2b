//! Random derivations, against a naive fixpoint that applies every clause to every fact in every round.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value as Json, json};
use verdict::Verdict;

use crate::Folder;
use crate::naive::{canonical, distinct, same};
use crate::naive_guarded::{comparison, extensions, is_fact};
use crate::support::{atom, compare, items, model, population, with_fact_type, with_rows};

/// The fact types of a stratum may read each other; only lower ones may be negated or aggregated.
const STRATA: [&[&str]; 3] = [&["link"], &["left", "right"], &["top"]];

fn clause(random: &mut Rng, stratum: usize, may_recurse: bool) -> Json {
    let [lower, readable] = [stratum, stratum + usize::from(may_recurse)].map(|end| STRATA[..end].concat());
    let mut variables = vec!["$x", "$y"];
    random.shuffle(&mut variables);
    let mut body = vec![atom(random.choice(&readable).unwrap(), json!(variables))];
    for fresh in ["$z", "$w"].into_iter().take(random.usize(..3)) {
        let mut terms =
            [json!(random.choice(&variables)), if random.u8(..5) == 0 { json!(1) } else { json!(fresh) }];
        variables.extend(terms[1].is_string().then_some(fresh));
        random.shuffle(&mut terms);
        body.push(atom(random.choice(&readable).unwrap(), json!(terms)));
    }
    let [a, b, c, d] = [(); 4].map(|()| *random.choice(&variables).unwrap());
    let mut clause = json!({ "body": body, "head": { "a": a, "b": b } });
    match random.u8(..5) {
        0 => clause["negate"] = json!([atom(random.choice(&lower).unwrap(), json!([c, d]))]),
        1 => clause["where"] = json!([compare(c, random.choice(["<", "!=", ">="]).unwrap(), d)]),
        _ => {}
    }
    clause
}

fn rule(random: &mut Rng, stratum: usize) -> Json {
    if stratum < 2 || random.bool() {
        return json!({ "clauses": [clause(random, stratum, false), clause(random, stratum, true), clause(random, stratum, true)] });
    }
    let mut rule = clause(random, stratum, false);
    let (function, over) = (
        random.choice(["count", "sum", "min", "max", "avg"]).unwrap(),
        random.choice([&["$x"][..], &["$x", "$y"]]),
    );
    rule["aggregate"] = json!({ "fn": function, "of": "$y", "over": over, "as": "$n" });
    rule["head"]["b"] = if function == "avg" { json!(0) } else { json!("$n") };
    rule["where"] = json!([compare("$n", ">", 1)]);
    rule
}

fn apply(clause: &Json, facts: &Json) -> Vec<Json> {
    let mut bindings = extensions(&json!({}), items(&clause["body"]), facts);
    bindings.retain(|binding| !items(&clause["negate"]).iter().any(|atom| is_fact(binding, atom, facts)));
    let value = |binding: &Json, term: &Json| term.as_str().map_or(term, |name| &binding[name]).clone();
    if let Some(aggregate) = clause.get("aggregate") {
        let all = bindings.clone();
        for binding in &mut bindings {
            let group = all.iter().filter(|other| {
                same(&value(other, &clause["head"]["a"]), &value(binding, &clause["head"]["a"]))
            });
            let contribution = |it: &Json| {
                [&aggregate["of"]]
                    .into_iter()
                    .chain(items(&aggregate["over"]))
                    .map(|term| value(it, term))
                    .collect()
            };
            let values: Vec<i64> = distinct(&group.map(contribution).collect::<Vec<Json>>())
                .iter()
                .map(|it| it[0].as_i64().unwrap())
                .collect();
            binding["$n"] = match aggregate["fn"].as_str().unwrap() {
                "count" => json!(values.len()),
                "sum" => json!(values.iter().sum::<i64>()),
                "min" => json!(values.iter().min()),
                "max" => json!(values.iter().max()),
                _ => json!(values.iter().sum::<i64>() as f64 / values.len() as f64),
            };
        }
    }
    bindings
        .retain(|binding| items(&clause["where"]).iter().all(|filter| comparison(binding, filter).unwrap()));
    bindings
        .iter()
        .map(|binding| json!([value(binding, &clause["head"]["a"]), value(binding, &clause["head"]["b"])]))
        .collect()
}

/// Adds the derived rows to `facts`, and returns the most rounds that a stratum took.
fn fixpoint(rules: &BTreeMap<&str, Json>, facts: &mut Json) -> usize {
    let stratum_rounds = |stratum: &&[&str]| {
        let is_done = |_: &usize| {
            let before = facts.clone();
            for id in *stratum {
                let clauses = rules[id].get("clauses").map_or(std::slice::from_ref(&rules[id]), items);
                let rows: Vec<Json> = items(&before[id])
                    .iter()
                    .cloned()
                    .chain(clauses.iter().flat_map(|it| apply(it, &before)))
                    .collect();
                facts[id] = json!(distinct(&rows));
            }
            *facts == before
        };
        (1..).find(is_done).unwrap()
    };
    STRATA[1..].iter().map(stratum_rounds).max().unwrap()
}

#[verdict::test]
fn derivations_agree_with_a_naive_fixpoint(v: &Verdict) {
    let mut rounds = Vec::new();
    for seed in 0..250 {
        let mut random = Rng::with_seed(seed);
        let rules: BTreeMap<&str, Json> = [("left", 1), ("right", 1), ("top", 2)]
            .map(|(id, stratum)| (id, rule(&mut random, stratum)))
            .into();
        let mut facts = json!({ "link": (0..random.usize(..6)).map(|_| json!([random.u8(..4), random.u8(..4)])).collect::<Json>() });
        rounds.push(fixpoint(&rules, &mut facts));

        // The naive rows are the claim, with one dropped or added so that each kind of finding occurs too.
        let mut files = [
            with_fact_type(model(&[]), "link", &["person"; 2], json!({})),
            with_rows(population(&json!({})), "link", facts["link"].clone()),
            json!(null),
        ];
        let mut expected = Vec::new();
        for (id, rule) in &rules {
            let mut claim = items(&facts[id]).to_vec();
            let finding = match random.u8(..4) {
                0 => claim.pop().map(|row| ("derived-extension-incomplete", row)),
                1 => Some(("derived-extension-unsound", json!([99, 99])))
                    .inspect(|(_, row)| claim.push(row.clone())),
                _ => None,
            };
            expected.push(BTreeSet::from_iter(finding.map(|(kind, row)| (kind.to_owned(), canonical(&row)))));
            random.shuffle(&mut claim);
            files[0] = with_fact_type(
                files[0].take(),
                id,
                &["person"; 2],
                json!({ "derivation": "derived", "derivation_rule": rule }),
            );
            files[1] = with_rows(files[1].take(), id, json!(claim));
        }
        let folder = Folder::of(files);
        let report = gnd::Check::new(folder.0.path().join("model.json"), folder.0.path().join("head.json"))
            .run()
            .to_json();
        let report: Json = serde_json::from_str(&report).unwrap();
        let found = items(&report["derivations"]).iter().map(|derivation| {
            let finding = |it: &Json| {
                (
                    it["kind"].as_str().unwrap().to_owned(),
                    canonical(&json!([it["witness"]["a"], it["witness"]["b"]])),
                )
            };
            assert_ne!(derivation["verdict"], "unchecked");
            items(&derivation["findings"]).iter().map(finding).collect::<BTreeSet<_>>()
        });
        assert_eq!(
            found.collect::<Vec<_>>(),
            expected,
            "seed {seed}\n{rules:?}\n{facts}\n{}",
            report["issues"]
        );
    }
    v.min(20).p_exists("many cases recurse for several rounds", rounds, |&rounds| rounds > 3);
}
