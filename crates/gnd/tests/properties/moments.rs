//! The same rules and facts, with each module as an instant that is spelt in any way.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use verdict::Verdict;

use crate::support::{model, population};
use crate::{Folder, generate, naive, outcome};

const CLOCKS: [&str; 3] = ["T12:00Z", "T12:00:00.0+00:00", "T07:00:00-05:00"];

fn with_texts(value: &Json, change: &mut impl FnMut(&str) -> Option<String>) -> Json {
    match value {
        Json::String(text) => change(text).map_or(value.clone(), Json::from),
        Json::Array(items) => items.iter().map(|item| with_texts(item, change)).collect(),
        Json::Object(map) => map.iter().map(|(key, item)| (key, with_texts(item, change))).collect(),
        _ => value.clone(),
    }
}

/// The module `m3` is noon of a day in the year 2003.
fn timed(value: &Json, random: &mut Rng) -> Json {
    with_texts(value, &mut |text| {
        let number: u8 = text.strip_prefix('m')?.parse().ok()?;
        Some(format!("200{number}-06-01{}", CLOCKS[random.usize(..CLOCKS.len())]))
    })
}

#[verdict::test]
fn the_spelling_of_an_instant_changes_no_verdict_and_stays_in_the_rows(v: &Verdict) {
    let mut spellings = Vec::new();
    for seed in 0..600 {
        let mut random = Rng::with_seed(seed);
        let rule = generate::rule(&mut random);
        let facts = generate::facts(&mut random, 1);
        // In an `exists`, a text in quotes cannot be compared with a moment.
        if ["\"exists\"", "\"right\":\"m"].iter().all(|part| rule.to_string().contains(part)) {
            continue;
        }
        let mut model = model(&[timed(&rule, &mut random)]);
        model["object_types"][0]["primitive"] = json!("DateTime");
        let head = population(&timed(&facts, &mut random));
        let report = Folder::of([model, head.clone(), head.clone()]).report(false);
        let mut verdict = report["verdicts"][0].clone();
        verdict["offending_facts"] = with_texts(&verdict["offending_facts"], &mut |text| {
            let (year, _) = text.split_once("-06-01")?;
            spellings.push((seed, head.to_string().contains(text)));
            Some(format!("m{}", &year[3..]))
        });
        assert_eq!(outcome(&verdict), naive::judge(&rule, &facts, false), "seed {seed}\n{rule}\n{head}");
    }
    v.p_all("each moment of a row is spelt as in some fact", spellings, |&(_, is_of_a_fact)| is_of_a_fact);
}
