//! The rules as their definitions read: nested loops over JSON values. It shares no code with the engine.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::naive_guarded;
use crate::support::{FACT_TYPES, items, roles};

#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Pass,
    Vacuous,
    Unchecked,
    /// The rows in canonical form, sorted.
    Broken(Vec<String>),
}

/// The key of a failure without rows.
const NO_ROWS: &str = "";

impl Outcome {
    pub(crate) fn broken(rows: Vec<Json>) -> Self {
        let mut rows: Vec<String> = rows.iter().map(canonical).collect();
        rows.sort();
        Self::Broken(rows)
    }

    /// Broken by `rows` if there are any; otherwise a pass, unless it would be `hollow`.
    pub(crate) fn from_rows(rows: Vec<Json>, hollow: bool) -> Self {
        match (rows.len(), hollow) {
            (0, true) => Self::Vacuous,
            (0, false) => Self::Pass,
            _ => Self::broken(rows),
        }
    }

    pub(crate) fn keys(&self) -> BTreeSet<String> {
        match self {
            Self::Broken(rows) if rows.is_empty() => [NO_ROWS.into()].into(),
            Self::Broken(rows) => rows.iter().cloned().collect(),
            _ => BTreeSet::new(),
        }
    }

    /// How many keys are new, standing and resolved.
    pub(crate) fn against(&self, base: &Self) -> [usize; 3] {
        let (head, base) = (self.keys(), base.keys());
        let standing =
            head.iter().filter(|key| base.contains(*key) || *key == NO_ROWS && !base.is_empty()).count();
        [head.len() - standing, standing, base.difference(&head).count()]
    }
}

/// One spelling for each value. The generated numbers all fit a float.
pub(crate) fn canonical(value: &Json) -> String {
    match value {
        Json::Number(number) => (number.as_f64().unwrap() + 0.0).to_string(),
        Json::Array(values) => format!("[{}]", values.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Json::Object(map) => {
            format!("{:?}", map.iter().map(|(key, value)| (key, canonical(value))).collect::<BTreeSet<_>>())
        }
        other => other.to_string(),
    }
}

pub(crate) fn same(left: &Json, right: &Json) -> bool {
    canonical(left) == canonical(right)
}

fn count(value: &Json, among: &[Json]) -> usize {
    among.iter().filter(|other| same(value, other)).count()
}

pub(crate) fn distinct(values: &[Json]) -> Vec<Json> {
    values
        .iter()
        .enumerate()
        .filter(|(at, value)| count(value, &values[..*at]) == 0)
        .map(|(_, value)| value.clone())
        .collect()
}

fn those(values: &[Json], keep: impl Fn(&Json) -> bool) -> Vec<Json> {
    values.iter().filter(|value| keep(value)).cloned().collect()
}

pub(crate) fn holds(left: f64, operator: &Json, right: f64) -> bool {
    let operator = operator.as_str().unwrap();
    let is_listed = operator.contains('<') && left < right
        || operator.contains('>') && left > right
        || operator.contains('=') && left == right;
    is_listed != (operator == "!=")
}

/// A fact type and the position of one of its roles.
type Role = (&'static str, usize);

fn role(fact_type: &Json, name: &Json) -> Role {
    let (id, _, roles) = FACT_TYPES.iter().find(|(id, ..)| fact_type == id).unwrap();
    (id, roles.iter().position(|(own, _)| name == own).unwrap())
}

fn referred(refs: &[Json]) -> Vec<Role> {
    refs.iter().map(|each| role(&each["fact_type"], &each["role"])).collect()
}

struct World<'a>(&'a Json);

impl World<'_> {
    fn values(&self, (fact_type, position): Role) -> Vec<Json> {
        items(&self.0[fact_type]).iter().map(|fact| fact[position].clone()).collect()
    }

    fn all_empty(&self, roles: &[Role]) -> bool {
        roles.iter().all(|&role| self.values(role).is_empty())
    }

    /// Every occurrence of an instance, except in the roles `apart_from`.
    fn instances(&self, of: &str, apart_from: &[Role]) -> Vec<Json> {
        let types =
            if matches!(of, "person" | "badge") { vec!["person", "manager", "engineer"] } else { vec![of] };
        let all_roles = FACT_TYPES
            .iter()
            .flat_map(|(id, _, roles)| (0..roles.len()).map(move |position| (*id, position)));
        let played =
            all_roles.filter(|role| types.contains(&roles(role.0)[role.1].1) && !apart_from.contains(role));
        played
            .flat_map(|role| self.values(role))
            .chain(types.iter().flat_map(|each| items(&self.0[each]).to_vec()))
            .collect()
    }

    /// The generated joins are of two fact types, on the person in their first roles.
    fn tuples(&self, sequence: &[Role]) -> Vec<Json> {
        let facts = |at: usize| items(&self.0[sequence[at].0]).iter();
        if sequence.iter().all(|role| role.0 == sequence[0].0) {
            return facts(0).map(|fact| sequence.iter().map(|role| fact[role.1].clone()).collect()).collect();
        }
        let pairs = facts(0).flat_map(|a| facts(1).map(move |b| (a, b)));
        pairs
            .filter(|(a, b)| same(&a[0], &b[0]))
            .map(|(a, b)| json!([a[sequence[0].1], b[sequence[1].1]]))
            .collect()
    }
}

pub(crate) fn judge(rule: &Json, facts: &Json, strict: bool) -> Outcome {
    let family = rule["type"].as_str().unwrap();
    let hosted = |names: &[Json]| names.iter().map(|name| role(&rule["in"], name)).collect::<Vec<_>>();
    let sequences: Vec<Vec<Role>> = match family {
        "guarded" => return naive_guarded::judge(rule, facts, strict),
        "ring" => vec![hosted(
            &roles(rule["in"].as_str().unwrap()).iter().map(|(name, _)| json!(name)).collect::<Vec<_>>(),
        )],
        "mandatory" => vec![hosted(std::slice::from_ref(&rule["role"]))],
        "value-comparison" if rule["in"].is_null() => {
            vec![referred(&[rule["role_a"].clone(), rule["role_b"].clone()])]
        }
        "value-comparison" => vec![vec![("scores", 1), ("scores", 0)]],
        "exclusive-or" => items(&rule["role_seqs"]).iter().map(|refs| referred(items(refs))).collect(),
        _ if rule["roles"].is_array() => vec![hosted(items(&rule["roles"]))],
        _ if rule["role_ref"].is_object() => vec![referred(std::slice::from_ref(&rule["role_ref"]))],
        _ => {
            let keys = ["role_refs", "subset_role_seq", "superset_role_seq", "role_seq_a", "role_seq_b"];
            keys.iter().filter_map(|key| rule[key].as_array()).map(|refs| referred(refs)).collect()
        }
    };
    let (world, read) = (World(facts), sequences.concat());
    if !read.is_empty() && world.all_empty(&read) {
        return Outcome::Vacuous;
    }
    match family {
        "mandatory" | "mandatory-disjunctive" | "exclusive-or" => judge_roles(family, &world, &read),
        "value" | "cardinality" | "subtype-partition" => judge_instances(rule, &world, read.first().copied()),
        _ => judge_tuples(rule, &world, &sequences),
    }
}

/// Whether the population says nothing of a fact type.
pub(crate) fn is_unknown(fact_type: &str, facts: &Json) -> bool {
    items(&facts[fact_type]).is_empty() && items(&facts["uncovered"]).contains(&json!(fact_type))
}

fn is_out_of_bounds(count: usize, bound: &Json) -> bool {
    bound["min"].as_u64().is_some_and(|min| (count as u64) < min)
        || bound["max"].as_u64().is_some_and(|max| count as u64 > max)
}

fn judge_roles(family: &str, world: &World<'_>, read: &[Role]) -> Outcome {
    let player = roles(read[0].0)[read[0].1].1;
    let instances = distinct(&world.instances(player, &[]));
    let played =
        |instance: &Json| read.iter().filter(|&&role| count(instance, &world.values(role)) > 0).count();
    if family == "exclusive-or" {
        return Outcome::from_rows(
            those(&instances, |it| played(it) != 1).iter().map(|it| json!([it])).collect(),
            false,
        );
    }
    if read.iter().any(|role| items(&world.0["uncovered"]).contains(&json!(role.0))) {
        return Outcome::Vacuous;
    }
    Outcome::from_rows(those(&instances, |it| played(it) == 0), world.instances(player, read).is_empty())
}

fn judge_instances(rule: &Json, world: &World<'_>, role: Option<Role>) -> Outcome {
    let of_type = || world.instances(rule["object_type"].as_str().unwrap_or("person"), &[]);
    let values = role.map_or_else(of_type, |role| world.values(role));
    let in_range = |value: &Json, range: &Json| {
        [("min", ">"), ("max", "<")].iter().filter(|(end, _)| range[end].is_number()).all(|(end, side)| {
            let operator =
                format!("{side}{}", if range[format!("{end}_inclusive")] == false { "" } else { "=" });
            holds(value.as_f64().unwrap(), &json!(operator), range[end].as_f64().unwrap())
        })
    };
    let rows = match rule["type"].as_str().unwrap() {
        "value" => those(&values, |it| {
            count(it, items(&rule["allowed"])) == 0
                && !items(&rule["ranges"]).iter().any(|range| in_range(it, range))
        }),
        "cardinality" if is_out_of_bounds(distinct(&values).len(), &rule["bound"]) => {
            return Outcome::broken(distinct(&values));
        }
        "cardinality" => Vec::new(),
        _ => {
            let subtypes = |it: &Json| {
                ["manager", "engineer"].iter().filter(|of| count(it, &world.instances(of, &[])) > 0).count()
            };
            let is_misplaced = |it: &Json| {
                rule["exclusive"] == true && subtypes(it) > 1
                    || rule["exhaustive"] == true && subtypes(it) == 0
            };
            those(&distinct(&values), is_misplaced).iter().map(|it| json!([it])).collect()
        }
    };
    Outcome::from_rows(rows, values.is_empty())
}

fn judge_tuples(rule: &Json, world: &World<'_>, sequences: &[Vec<Role>]) -> Outcome {
    let (first, last) = (world.tuples(&sequences[0]), world.tuples(&sequences[sequences.len() - 1]));
    let lacking = |from: &[Json], among: &[Json]| those(&distinct(from), |tuple| count(tuple, among) == 0);
    let rows = match (rule["type"].as_str().unwrap(), rule["in"].as_str()) {
        ("uniqueness", Some(host)) => {
            let sharing = items(&world.0[host]).iter().zip(&first).filter(|(_, key)| count(key, &first) > 1);
            sharing
                .map(|(fact, _)| {
                    Json::from_iter(roles(host).iter().map(|role| role.0).zip(items(fact).to_vec()))
                })
                .collect()
        }
        ("uniqueness", None) => those(&distinct(&first), |key| count(key, &first) > 1),
        ("frequency", _) => {
            those(&distinct(&first), |key| is_out_of_bounds(count(key, &first), &rule["bound"]))
        }
        ("subset", _) => return Outcome::from_rows(lacking(&first, &last), first.is_empty()),
        ("equality", _) => [lacking(&first, &last), lacking(&last, &first)].concat(),
        ("exclusion", _) if sequences.concat().iter().any(|role| is_unknown(role.0, world.0)) => {
            return Outcome::Vacuous;
        }
        ("exclusion", _) => those(&distinct(&first), |tuple| count(tuple, &last) > 0),
        ("ring", _) => rule["variant"]
            .as_str()
            .unwrap()
            .replace("purely-", "purely_")
            .split('-')
            .flat_map(|it| ring(it, &first))
            .collect(),
        _ => {
            let pairs: Vec<Json> = first
                .iter()
                .map(|pair| json!([pair[0], rule["role_b"].get("literal").unwrap_or(&pair[1])]))
                .collect();
            those(&distinct(&pairs), |pair| {
                !holds(pair[0].as_f64().unwrap(), &rule["operator"], pair[1].as_f64().unwrap())
            })
        }
    };
    Outcome::from_rows(rows, first.is_empty() && last.is_empty())
}

fn ring(property: &str, facts: &[Json]) -> Vec<Json> {
    let edges = distinct(facts);
    let has = |from: &Json, to: &Json| count(&json!([from, to]), &edges) > 0;
    let steps = edges
        .iter()
        .flat_map(|a| edges.iter().filter(|b| same(&a[1], &b[0])).map(move |b| json!([a[0], a[1], b[1]])));
    let chains: Vec<Json> = steps.collect();
    let reaches = |from: &Json, to: &Json| {
        let step = |reached: Vec<Json>, _| {
            let next = edges.iter().filter(|edge| count(&edge[0], &reached) > 0).map(|edge| edge[1].clone());
            distinct(&[reached.clone(), next.collect()].concat())
        };
        count(to, &edges.iter().fold(vec![from.clone()], step)) > 0
    };
    match property {
        "irreflexive" => those(&edges, |edge| same(&edge[0], &edge[1])),
        "purely_reflexive" => those(&edges, |edge| !same(&edge[0], &edge[1])),
        "asymmetric" => those(&edges, |edge| has(&edge[1], &edge[0])),
        "antisymmetric" => those(&edges, |edge| has(&edge[1], &edge[0]) && !same(&edge[0], &edge[1])),
        "symmetric" => those(&edges, |edge| !has(&edge[1], &edge[0])),
        "acyclic" => those(&edges, |edge| reaches(&edge[1], &edge[0])),
        "intransitive" => those(&chains, |chain| has(&chain[0], &chain[2])),
        "transitive" => those(&chains, |chain| !has(&chain[0], &chain[2])),
        "reflexive" => distinct(
            &edges
                .iter()
                .filter(|edge| !has(&edge[0], &edge[0]))
                .map(|edge| json!([edge[0]]))
                .collect::<Vec<_>>(),
        ),
        other => panic!("no ring is {other}"),
    }
}
