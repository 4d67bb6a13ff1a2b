//! A small vocabulary that tests add rules and facts to.

use serde_json::{Map, Value as Json, json};

/// Role names, each with its object type.
type Roles = &'static [(&'static str, &'static str)];

/// Each fact type's id, its verb, and its roles.
pub(crate) const FACT_TYPES: &[(&str, &str, Roles)] = &[
    ("uses", "uses", &[("user", "module"), ("used", "module")]),
    ("writes", "writes", &[("person", "person"), ("module", "module")]),
    ("reviews", "reviews", &[("person", "person"), ("module", "module")]),
    ("scores", "scores", &[("person", "person"), ("score", "score")]),
    ("aims", "aims at", &[("person", "person"), ("goal", "score")]),
    ("joined", "joined on", &[("person", "person"), ("day", "day")]),
    ("away", "is away", &[("person", "person")]),
    ("leads", "leads", &[("manager", "manager"), ("module", "module")]),
    ("tagged", "is tagged", &[("tag", "tag"), ("other", "tag")]),
];

/// A fact type that is not in the vocabulary is taken to be one that a test added, between persons.
pub(crate) fn roles(fact_type: &str) -> Roles {
    FACT_TYPES
        .iter()
        .find(|(id, ..)| *id == fact_type)
        .map_or(&[("a", "person"), ("b", "person")], |known| known.2)
}

/// A model over [`FACT_TYPES`]. A rule with the key `in` goes under that fact type. Rules are alethic unless
/// they say otherwise.
pub(crate) fn model(rules: &[Json]) -> Json {
    let under = |host: Option<&str>| -> Vec<Json> {
        let complete = |rule: &Json| {
            let mut whole = json!({ "modality": "alethic", "source": "user-supplied", "status": "confirmed", "provenance": {} });
            whole
                .as_object_mut()
                .unwrap()
                .extend(rule.as_object().unwrap().clone().into_iter().filter(|(key, _)| key != "in"));
            whole
        };
        rules.iter().filter(|rule| rule["in"].as_str() == host).map(complete).collect()
    };
    let fact_types = FACT_TYPES.iter().map(|(id, verb, roles)| {
        let placeholders: Vec<String> = roles.iter().map(|(_, player)| format!("{{{player}}}")).collect();
        let reading = format!("{} {verb} {}", placeholders[0], placeholders[1..].concat());
        let roles: Vec<Json> =
            roles.iter().map(|(name, player)| json!({ "role_name": name, "object_type": player })).collect();
        json!({ "id": id, "reading": reading.trim_end(), "roles": roles, "constraints": under(Some(id)) })
    });
    json!({
        "version": 1,
        "object_types": [
            { "id": "module", "kind": "value", "primitive": "String" },
            { "id": "score", "kind": "value", "primitive": "Number" },
            { "id": "day", "kind": "value", "primitive": "Date" },
            { "id": "badge", "kind": "value", "primitive": "Integer" },
            { "id": "person", "kind": "entity", "reference": { "mode": "popular", "value_type": "badge" } },
            { "id": "manager", "kind": "entity", "subtype_of": ["person"], "inherits_reference": true },
            { "id": "engineer", "kind": "entity", "subtype_of": ["person"], "inherits_reference": true },
            // It has no primitive, so it takes any scalar.
            { "id": "tag", "kind": "entity", "reference": { "mode": "unit-based", "unit": "u", "measure_type": "m" } },
        ],
        "fact_types": fact_types.collect::<Vec<_>>(),
        "constraints": under(None),
    })
}

/// `model` with one more fact type, whose roles `a`, `b`, … are of `players`, and which has the keys of `more`.
pub(crate) fn with_fact_type(mut model: Json, id: &str, players: &[&str], more: Json) -> Json {
    let reading =
        players.iter().map(|player| format!("{{{player}}}")).collect::<Vec<_>>().join(&format!(" {id} "));
    let roles: Json = players
        .iter()
        .zip('a'..)
        .map(|(player, name)| json!({ "role_name": name, "object_type": player }))
        .collect();
    let mut fact_type = json!({ "id": id, "reading": reading, "roles": roles });
    fact_type.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    model["fact_types"].as_array_mut().unwrap().push(fact_type);
    model
}

/// `population` with rows for a fact type that [`with_fact_type`] added, which it then covers.
pub(crate) fn with_rows(mut population: Json, id: &str, rows: Json) -> Json {
    population["facts"][id] = items(&rows).iter().map(lettered).collect();
    population["population"]["covers"].as_array_mut().unwrap().push(json!(id));
    population
}

/// A list as a map with the keys `a`, `b`, ….
pub(crate) fn lettered(values: &Json) -> Json {
    Json::from_iter(('a'..).zip(items(values).iter().cloned()))
}

/// A population from lists of rows, each a list of values. A key that is no fact type lists instances, and
/// `uncovered` names the fact types to leave out of `covers`.
pub(crate) fn population(tables: &Json) -> Json {
    let (mut facts, mut instances) = (Map::new(), Map::new());
    for (id, rows) in tables.as_object().unwrap().iter().filter(|(id, _)| *id != "uncovered") {
        if FACT_TYPES.iter().any(|(fact_type, ..)| fact_type == id) {
            let fact = |row: &Json| {
                Json::from_iter(roles(id).iter().map(|(name, _)| *name).zip(items(row).iter().cloned()))
            };
            facts.insert(id.clone(), items(rows).iter().map(fact).collect());
        } else {
            instances.insert(id.clone(), rows.clone());
        }
    }
    let covers: Vec<&str> = FACT_TYPES
        .iter()
        .map(|(id, ..)| *id)
        .filter(|id| !items(&tables["uncovered"]).contains(&json!(id)))
        .collect();
    json!({
        "format_version": 2,
        "population": { "model": "model.json", "source": "fixture", "covers": covers },
        "instances": instances,
        "facts": facts,
    })
}

/// The items of a list; none, if the key was left out.
pub(crate) fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// `writes.person` as a role reference.
pub(crate) fn role(path: &str) -> Json {
    let (fact_type, role) = path.split_once('.').unwrap();
    json!({ "fact_type": fact_type, "role": role })
}

/// An atom with one term for each role, in order.
pub(crate) fn atom(fact_type: &str, terms: Json) -> Json {
    let bind =
        Json::from_iter(roles(fact_type).iter().map(|(name, _)| *name).zip(items(&terms).iter().cloned()));
    json!({ "fact_type": fact_type, "bind": bind })
}

pub(crate) fn compare(left: impl Into<Json>, operator: &str, right: impl Into<Json>) -> Json {
    json!({ "left": left.into(), "operator": operator, "right": right.into() })
}
