//! Random rules that load, and random facts from domains small enough to collide.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::support::{FACT_TYPES, atom, compare, role, roles};

pub(crate) const FAMILIES: [&str; 13] = [
    "uniqueness",
    "mandatory",
    "mandatory-disjunctive",
    "frequency",
    "value",
    "cardinality",
    "ring",
    "subset",
    "equality",
    "exclusion",
    "exclusive-or",
    "subtype-partition",
    "value-comparison",
];

const RINGS: &str = "irreflexive asymmetric intransitive antisymmetric acyclic asymmetric-intransitive acyclic-intransitive \
    symmetric symmetric-irreflexive symmetric-intransitive purely-reflexive reflexive transitive";
const OPERATORS: [&str; 6] = ["<", "<=", "=", ">=", ">", "!="];
/// The fact types whose first role is a `person`.
const OF_PERSONS: [&str; 5] = ["writes", "reviews", "scores", "aims", "away"];

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn value(random: &mut Rng, player: &str, scale: usize) -> Json {
    let number = random.usize(..3 * scale);
    match player {
        "module" => json!(format!("m{number}")),
        "score" => pick(random, &[json!(number), json!(number), json!(number as f64 + 0.5)]),
        "day" => json!(format!("{}-01-01", 2000 + number % 1000)),
        "tag" => pick(random, &[json!(number), json!(number.to_string()), json!(number == 1)]),
        _ => json!(number),
    }
}

/// Tables of up to `5 * scale` rows, in the form that `support::population` takes.
pub(crate) fn facts(random: &mut Rng, scale: usize) -> Json {
    let mut tables = json!({ "uncovered": FACT_TYPES.iter().filter(|_| random.u8(..10) == 0).map(|(id, ..)| *id).collect::<Json>() });
    let is_sparse = scale == 1 && random.u8(..10) == 0;
    for (id, _, roles) in FACT_TYPES {
        let rows = if is_sparse { 0 } else { random.usize(3 * scale - 3..=5 * scale) };
        tables[id] = (0..rows)
            .map(|_| roles.iter().map(|(_, player)| value(random, player, scale)).collect::<Json>())
            .collect();
    }
    for player in ["person", "engineer", "manager", "module"] {
        tables[player] =
            (0..random.usize(..3).saturating_sub(1)).map(|_| value(random, player, scale + 1)).collect();
    }
    tables
}

pub(crate) fn rule(random: &mut Rng) -> Json {
    if random.u8(..3) == 0 {
        return guarded(random);
    }
    let family = pick(random, &FAMILIES);
    let (host, _, host_roles) = pick(random, FACT_TYPES);
    let (name, player) = pick(random, host_roles);
    let some_roles =
        if random.bool() { vec![name] } else { host_roles.iter().map(|(name, _)| *name).collect() };
    let bound = pick(random, &[json!({ "min": 2 }), json!({ "max": 1 }), json!({ "min": 1, "max": 2 })]);
    let joined =
        [role("writes.module"), role(pick(random, &["scores.score", "reviews.module", "joined.day"]))];
    let persons: Vec<Json> = (0..3).map(|_| role(&format!("{}.person", pick(random, &OF_PERSONS)))).collect();
    let (a, b) = match random.u8(..3) {
        0 => (json!([persons[0]]), json!([persons[1]])),
        1 => (
            json!([role("writes.person"), role("writes.module")]),
            json!([role("leads.manager"), role("leads.module")]),
        ),
        _ => (
            json!([role("writes.module"), role("scores.score")]),
            json!([role("reviews.module"), role("aims.goal")]),
        ),
    };
    let (operator, is_inline) = (pick(random, &OPERATORS), random.bool());
    let mut rule = match family {
        "uniqueness" if is_inline => json!({ "in": host, "roles": some_roles }),
        "uniqueness" => json!({ "scope": "external", "role_refs": joined }),
        "frequency" if is_inline => {
            json!({ "in": host, "scope": "internal", "roles": some_roles, "bound": bound })
        }
        "frequency" => json!({ "scope": "external", "role_refs": joined, "bound": bound }),
        "mandatory" => json!({ "in": host, "role": name }),
        "mandatory-disjunctive" => json!({ "role_refs": persons }),
        "exclusive-or" => {
            json!({ "role_seqs": persons[random.usize(..2)..].iter().map(|role| [role]).collect::<Vec<_>>() })
        }
        "value" if is_inline => {
            json!({ "object_type": player, "role_ref": role(&format!("{host}.{name}")), "allowed": [0, 1.0, "m0", "m1", true] })
        }
        "value" => {
            let low = json!({ "max": 1, "max_inclusive": random.bool() });
            json!({ "object_type": pick(random, &["score", "badge", "manager"]), "ranges": [low, { "min": 2, "min_inclusive": random.bool() }] })
        }
        "cardinality" if is_inline => {
            json!({ "scope": "role", "role_ref": role(&format!("{host}.{name}")), "bound": bound })
        }
        "cardinality" => {
            json!({ "scope": "object", "object_type": pick(random, &[player, "engineer", "badge"]), "bound": bound })
        }
        "ring" => {
            json!({ "in": pick(random, &["uses", "tagged"]), "variant": pick(random, &RINGS.split_whitespace().collect::<Vec<_>>()) })
        }
        "subset" => json!({ "subset_role_seq": a, "superset_role_seq": b }),
        "equality" | "exclusion" => json!({ "role_seq_a": a, "role_seq_b": b }),
        "subtype-partition" => {
            json!({ "supertype": "person", "subtypes": ["manager", "engineer"], "exclusive": is_inline, "exhaustive": !is_inline || random.bool() })
        }
        _ if is_inline => {
            let other = pick(random, &[json!({ "role": "person" }), json!({ "literal": 1 })]);
            json!({ "in": "scores", "operator": operator, "role_a": { "role": "score" }, "role_b": other })
        }
        _ => json!({ "operator": operator, "role_a": role("scores.score"), "role_b": role("aims.goal") }),
    };
    rule["type"] = json!(family);
    rule
}

/// The variables of a guarded rule, each with its object type.
#[derive(Clone, Default)]
struct Variables(Vec<(String, &'static str)>);

impl Variables {
    fn of(&self, player: &str) -> Vec<Json> {
        self.0.iter().filter(|(_, own)| *own == player).map(|(name, _)| json!(name)).collect()
    }

    /// If it `may_bind`, the atom has at least one variable, and shares one with the earlier atoms.
    fn atom(&mut self, random: &mut Rng, may_bind: bool) -> Json {
        let is_linked =
            |id: &&str| self.0.is_empty() || roles(id).iter().any(|(_, player)| !self.of(player).is_empty());
        let choices: Vec<&str> = OF_PERSONS.into_iter().chain(["uses"]).filter(is_linked).collect();
        let (fact_type, earlier, mut needs_a_link) = (pick(random, &choices), self.clone(), may_bind);
        let terms = roles(fact_type).iter().map(|&(_, player)| {
            let known = if needs_a_link { earlier.of(player) } else { self.of(player) };
            if !known.is_empty()
                && (std::mem::take(&mut needs_a_link) || random.u8(..3) <= u8::from(!may_bind))
            {
                pick(random, &known)
            } else if may_bind && (self.0.is_empty() || random.u8(..5) > 0) {
                self.0.push((format!("$v{}", self.0.len()), player));
                json!(self.0.last().unwrap().0)
            } else {
                value(random, player, 1)
            }
        });
        atom(fact_type, terms.collect())
    }

    fn term(&self, random: &mut Rng, depth: u8) -> Json {
        if depth > 0 && random.bool() {
            let arguments = [self.term(random, depth - 1), self.term(random, depth - 1)];
            return json!({ "fn": pick(random, &["add", "sub", "mul", "div"]), "args": arguments });
        }
        let literal = json!(random.u8(..3));
        pick(random, &[self.of("person"), self.of("score"), vec![literal]].concat())
    }

    /// A comparison with a variable in it, which a filter and a list need.
    fn comparison(&self, random: &mut Rng) -> Json {
        let Some((variable, player)) =
            self.0.first().filter(|_| self.of("person").is_empty() && self.of("score").is_empty())
        else {
            return std::iter::repeat_with(|| self.any_comparison(random))
                .find(|it| it.to_string().contains('$'))
                .unwrap();
        };
        compare(variable.as_str(), "=", value(random, player, 1))
    }

    fn any_comparison(&self, random: &mut Rng) -> Json {
        match random.u8(..4) {
            0 => compare(self.term(random, 1), pick(random, &["in", "not in"]), json!([0, 2])),
            _ => compare(self.term(random, 1), pick(random, &OPERATORS), self.term(random, 0)),
        }
    }

    fn consequent(&mut self, random: &mut Rng) -> Json {
        match random.u8(..4) {
            0 => json!({ pick(random, &["atom", "absence"]): self.atom(random, false) }),
            1 => json!({ "comparison": self.comparison(random) }),
            _ => {
                let mut inner = self.clone();
                let mut exists = json!({ "atoms": (0..random.usize(1..4)).map(|_| inner.atom(random, true)).collect::<Json>() });
                if random.bool() {
                    exists["where"] = (0..random.usize(1..3)).map(|_| inner.comparison(random)).collect();
                }
                json!({ "exists": exists })
            }
        }
    }
}

fn guarded(random: &mut Rng) -> Json {
    let mut variables = Variables::default();
    let antecedent: Json = (0..random.usize(1..4)).map(|_| variables.atom(random, true)).collect();
    let consequent = match random.u8(..3) {
        0 => {
            json!({ "any_of": (0..random.usize(2..4)).map(|_| variables.consequent(random)).collect::<Json>() })
        }
        _ => variables.consequent(random),
    };
    let mut rule = json!({ "type": "guarded", "antecedent": antecedent, "consequent": consequent });
    if random.u8(..4) == 0 {
        rule["negate"] = json!([variables.atom(random, false)]);
    }
    if random.u8(..4) == 0 {
        rule["where"] = (0..random.usize(1..3)).map(|_| variables.comparison(random)).collect();
    }
    rule
}
