//! Rules and facts that read other facts: `from`, `join` and subqueries.

use serde_json::json;

use super::git::committed;
use super::{assert_refused, compared, findings};
use crate::project::{Project, assert_has, assert_has_row};

const CUSTOMERS: &str = "id,region,active,since\na,north,true,2026-01-01\nb,south,false,2026-02-01\nd,north,true,\nd,west,true,\n";
const ORDERS: &str =
    "id,customer,total,placed\n1,a,5,2026-01-02\n2,b,6,2026-01-15\n3,c,7,2026-01-20\n4,,8,2026-03-01\n";

/// `customers`, `orders` and some more facts.
pub(super) fn shop(more: &str, rules: &[&str]) -> Project {
    let rules =
        String::from_iter(rules.iter().enumerate().map(|(at, rule)| format!("  r{at}: {{ {rule} }}\n")));
    let facts = format!("customers: customers.csv, orders: {{ file: orders.csv, key: id }}, {more}");
    Project::empty()
        .with("gnd.yaml", format!("version: 1\nfacts: {{ {facts} }}\nrules:\n{rules}"))
        .with("customers.csv", CUSTOMERS)
        .with("orders.csv", ORDERS)
}

#[test]
fn facts_from_others_keep_their_settings_and_places() {
    let more = "active: { from: customers, where: active }, big: { from: orders, where: total > 5 }, late: { from: big, where: total < (select max(total) from orders) }";
    let project = shop(more, &["in: late, references: { customer: active.id }"]);
    assert_eq!(findings(&project, ""), [json!([{ "id": 2, "customer": "b" }, { "id": 3, "customer": "c" }])]);
    assert_has_row(&project.run("check").stdout, "orders.csv:4 3 c");
    assert_eq!(
        project.run("facts late").stdout,
        "id,customer,total,placed\n2,b,6,2026-01-15\n3,c,7,2026-01-20\n"
    );
    assert_eq!(
        findings(&shop("none: { from: orders, where: total > 99 }", &["in: none, required: id"]), ""),
        ["vacuous"]
    );
    assert_refused(&shop("a: { from: b }, b: { from: a }", &["in: a, required: id"]), "", &["rules:loop"]);
    assert_refused(
        &shop("a: { from: orders, where: totl > 5 }", &["in: a, required: id"]),
        "",
        &["did you mean `total`?"],
    );
}

#[test]
fn a_where_narrows_an_import_graph() {
    let file = "version: 1\nfacts: { imports: { python: shop, where: kind <> 'lazy' } }\nrules: { r: { in: imports, acyclic: true } }";
    let project = Project::empty()
        .with("gnd.yaml", file)
        .with("shop/__init__.py", "")
        .with("shop/a.py", "import shop.b");
    assert_eq!(findings(&project.with("shop/b.py", "def f():\n    import shop.a"), ""), ["pass"]);
}

#[test]
fn a_row_sees_its_one_match_or_nulls() {
    let rules = [
        "in: orders, join: { customer: customers.id }, check: placed >= customers.since",
        "in: orders, join: { customer: customers.id }, required: customers.region",
        "in: orders, join: { customer: customers.id }, aggregate: { per: customers.region, check: sum(total) < 6 }",
    ];
    let expected = [
        json!([{ "id": 2, "placed": "2026-01-15", "customers.since": "2026-02-01" }]),
        json!([{ "id": 3, "customers.region": null }, { "id": 4, "customers.region": null }]),
        json!([{ "customers.region": "south" }]),
    ];
    assert_eq!(findings(&shop("", &rules), ""), expected);
    let project = shop("", &rules[..1]).with("orders.csv", "id,customer,placed\n1,d,2026-01-01\n");
    assert_eq!(findings(&project, ""), [json!([{ "id": 1, "customer": "d" }])]);
    assert_has(&project.run("check").stdout, "has several matches in customers");
}

#[test]
fn a_subquery_is_one_exact_value_of_each_side() {
    let rules = [
        "in: orders, check: total * 3 <= (select sum(total) / 3 from orders) * 2 + 4 / 6",
        "in: orders, check: placed > (select max(since) from customers where active)",
        "in: orders, check: total < (select max(total) from orders where total > 99)",
        "in: orders, aggregate: { check: count(*) = (select count(*) from customers) }",
    ];
    assert_eq!(
        findings(&shop("", &rules), ""),
        [
            json!([{ "id": 3, "total": 7 }, { "id": 4, "total": 8 }]),
            json!("pass"),
            json!("vacuous"),
            json!("pass")
        ]
    );
    let project = committed(shop("", &["in: orders, check: total <= (select count(*) from customers) + 3"]));
    assert_eq!(compared(&project.with("customers.csv", "id\na\nb\nc\n"), "git:HEAD"), [1, 1, 1, 0]);
    assert_refused(
        &shop("", &["in: orders, check: total < (select total from orders)"]),
        "",
        &["many values"],
    );
}

#[test]
fn a_query_is_one_select() {
    let refused = |query: &str, part: &str| {
        assert_refused(
            &shop(&format!("q: {{ query: \"{query}\" }}"), &["in: q, required: id"]),
            "",
            &["gnd.yaml:2", part],
        )
    };
    refused("delete from orders", "does not start with");
    refused("select * from orders; select 1", "several statements");
    refused("select * from ordres", "did you mean `orders`?");
    refused("select * from orders where id > :n", "no variable `n`");
}
