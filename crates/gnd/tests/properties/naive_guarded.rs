//! Guarded rules by brute force, in three-valued logic: `None` is undecided.

use serde_json::{Value as Json, json};

use crate::naive::{Outcome, distinct, holds, is_unknown, same};
use crate::support::{items, roles};

pub(crate) fn judge(rule: &Json, facts: &Json, strict: bool) -> Outcome {
    if items(&rule["antecedent"]).iter().any(|atom| !is_fact(&json!({}), atom, facts)) {
        return Outcome::Vacuous;
    }
    let all = extensions(&json!({}), items(&rule["antecedent"]), facts);
    let is_kept = |binding: &Json| {
        let absences = items(&rule["negate"]).iter().map(|atom| match is_fact(binding, atom, facts) {
            true => Some(false),
            false => is_covered(atom, facts).then_some(true),
        });
        settled_by(
            false,
            absences.chain(items(&rule["where"]).iter().map(|filter| comparison(binding, filter))),
        )
    };
    let kept: Vec<&Json> = all.iter().filter(|binding| is_kept(binding) != Some(false)).collect();
    let truth = |binding: &Json| is_kept(binding).and(consequent(binding, &rule["consequent"], facts, true));
    if kept.iter().any(|binding| truth(binding).is_none()) {
        return Outcome::Unchecked;
    }
    let broken = kept.iter().filter(|binding| truth(binding) == Some(false)).map(|&binding| binding.clone());
    let alternatives = rule["consequent"]["any_of"]
        .as_array()
        .map_or(std::slice::from_ref(&rule["consequent"]), Vec::as_slice);
    let is_shown = |binding: &Json| {
        let is_blind = |it: &&Json| it.get("absence").is_some_and(|atom| is_unknown(fact_type(atom), facts));
        alternatives
            .iter()
            .filter(|it| !is_blind(it))
            .any(|it| consequent(binding, it, facts, false) == Some(true))
    };
    let is_hollow = kept.is_empty() && (strict || !all.is_empty()) || !kept.iter().all(|it| is_shown(it));
    Outcome::from_rows(broken.collect(), is_hollow)
}

fn fact_type(atom: &Json) -> &str {
    atom["fact_type"].as_str().unwrap()
}

fn is_covered(atom: &Json, facts: &Json) -> bool {
    !items(&facts["uncovered"]).contains(&atom["fact_type"])
}

pub(crate) fn is_fact(binding: &Json, atom: &Json, facts: &Json) -> bool {
    !extensions(binding, std::slice::from_ref(atom), facts).is_empty()
}

/// Every way to extend `binding` so that all of `atoms` are facts.
pub(crate) fn extensions(binding: &Json, atoms: &[Json], facts: &Json) -> Vec<Json> {
    let Some((atom, rest)) = atoms.split_first() else { return vec![binding.clone()] };
    let unified = |fact: &Json| {
        let mut binding = binding.clone();
        for ((role, _), value) in roles(fact_type(atom)).iter().zip(items(fact)) {
            let wanted = match atom["bind"][role].as_str().filter(|text| text.starts_with('$')) {
                Some(variable) => binding.as_object_mut().unwrap().entry(variable).or_insert(value.clone()),
                None => &atom["bind"][role],
            };
            same(wanted, value).then_some(())?;
        }
        Some(binding)
    };
    let matches = items(&facts[fact_type(atom)]).iter().filter_map(unified);
    distinct(&matches.flat_map(|binding| extensions(&binding, rest, facts)).collect::<Vec<_>>())
}

/// `decisive` if any part is; otherwise undecided if any part is.
fn settled_by(decisive: bool, parts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let parts: Vec<Option<bool>> = parts.collect();
    if parts.contains(&Some(decisive)) {
        Some(decisive)
    } else {
        (!parts.contains(&None)).then_some(!decisive)
    }
}

fn number(binding: &Json, term: &Json) -> Option<f64> {
    let argument = |at: usize| number(binding, &term["args"][at]);
    match term["fn"].as_str() {
        None => term.as_str().map_or(term, |variable| &binding[variable]).as_f64(),
        Some("add") => Some(argument(0)? + argument(1)?),
        Some("sub") => Some(argument(0)? - argument(1)?),
        Some("mul") => Some(argument(0)? * argument(1)?),
        Some(_) => Some(argument(0)? / argument(1).filter(|&divisor| divisor != 0.0)?),
    }
}

pub(crate) fn comparison(binding: &Json, written: &Json) -> Option<bool> {
    if written["right"].as_str().is_some_and(|text| !text.starts_with('$')) {
        return Some(binding[written["left"].as_str().unwrap()] == written["right"]);
    }
    let left = number(binding, &written["left"])?;
    match written["right"].as_array() {
        Some(list) => {
            Some(list.iter().any(|member| member.as_f64() == Some(left)) == (written["operator"] == "in"))
        }
        None => Some(holds(left, &written["operator"], number(binding, &written["right"])?)),
    }
}

fn consequent(binding: &Json, written: &Json, facts: &Json, is_alone: bool) -> Option<bool> {
    let (kind, body) = written.as_object().unwrap().iter().next().unwrap();
    match kind.as_str() {
        "atom" => Some(is_fact(binding, body, facts)),
        "absence" => Some(!is_fact(binding, body, facts)),
        "comparison" => comparison(binding, body),
        "any_of" => settled_by(
            true,
            items(body).iter().map(|alternative| consequent(binding, alternative, facts, false)),
        ),
        _ => {
            let is_complete = items(&body["atoms"]).iter().all(|atom| is_covered(atom, facts));
            // A candidate is undecided if any of its terms has no value, whatever its other comparisons say.
            let is_witness = |candidate: &Json| {
                items(&body["where"]).iter().try_fold(true, |all, it| Some(comparison(candidate, it)? && all))
            };
            let mut candidates: Vec<Option<bool>> =
                extensions(binding, items(&body["atoms"]), facts).iter().map(is_witness).collect();
            candidates.extend((!is_complete).then_some(None));
            if is_alone && candidates.contains(&None) {
                None
            } else {
                settled_by(true, candidates.into_iter())
            }
        }
    }
}
