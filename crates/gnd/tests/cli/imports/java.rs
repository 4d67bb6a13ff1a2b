//! Java.

use serde_json::json;
use verdict::Verdict;

use super::{edges, edges_from, project};
use crate::rule_file::git::committed;
use crate::rule_file::{compared, findings};

const OTHERS: [(&str, &str); 7] = [
    ("pom.xml", "<project/>"),
    ("src/main/java/com/shop/web/Near.java", "package com.shop.web; class Near {} class Builder {}"),
    (
        "src/main/java/com/shop/db/Pool.java",
        "package com.shop.db; public class Pool { public static class Slot {} }",
    ),
    ("src/main/java/com/shop/db/Row.java", "package com.shop.db; public record Row(int id) {}"),
    ("src/main/java/com/shop/db/Sql.java", "package com.shop.db; public @interface Sql {}"),
    ("src/test/java/com/shop/web/Fake.java", "package com.shop.web; class Fake { Near near; }"),
    ("target/generated/Broken.java", "{"),
];
const PAGE: &str = "src/main/java/com/shop/web/Page.java";

fn uses(source: &str) -> Vec<String> {
    let source = format!("package com.shop.web;\n{source}");
    edges_from("com.shop.web.Page", "java: .", &[&OTHERS[..], &[(PAGE, source.as_str())]].concat())
}

#[verdict::test]
fn every_way_of_naming_a_class_is_an_edge(v: &Verdict) {
    let cases: [(&str, &[&str]); 16] = [
        ("class Page { com.shop.db.@Near(1) Pool pool; }", &["com.shop.db.Pool", "com.shop.web.Near"]),
        ("class Page { /* \\u002a/ Near near; /* */ }", &["com.shop.web.Near"]),
        ("import com.shop.db.Pool; class Page {}", &["com.shop.db.Pool"]),
        ("import com.shop.db.Pool.Slot; class Page {}", &["com.shop.db.Pool"]),
        (
            "import static com.shop.db.Pool.open; import static com.shop.db.Row.*; class Page {}",
            &["com.shop.db.Pool", "com.shop.db.Row"],
        ),
        (
            "import com.shop.db.*; @Sql({1}) class Page { void f(Row... rows) {} }",
            &["com.shop.db.Row", "com.shop.db.Sql"],
        ),
        ("import com.shop.db.*; class Page {}", &["com.shop.db"]),
        ("import java.util.*; class Page { List<String> all; }", &["!java.util"]),
        (
            "class Page { Object o = com.shop.db.Pool.open(java.net.URI.class); }",
            &["com.shop.db.Pool", "!java.net.URI"],
        ),
        ("class Page { Runnable r = Near::new; }", &["com.shop.web.Near"]),
        ("class Page { \\u004eear n; }", &["com.shop.web.Near"]),
        ("class Page implements Builder { class Builder {} }", &["com.shop.web.Builder"]),
        ("class Page { Builder b; class Builder {} }", &[]),
        (
            "class Page { /* Near */ String s = \"\"\"\n Near {\"\"\"; char c = '{'; int i = a.Near + config.limits.MAX; Fake f; int a; }",
            &[],
        ),
        ("import x.y.Near; class Page { Near n; }", &["!x.y.Near"]),
        ("import com.shop.db.Row; class Page {} class Second { Row r; Page p; }", &[]),
    ];
    v.p_all(
        "its edges are these",
        cases.map(|(source, expected)| (source, uses(source), expected)),
        |(_, found, expected)| found == expected,
    );
    v.p_eq(
        "a test has its own kind",
        edges("java: .", &OTHERS),
        ["com.shop.web.Fake > com.shop.web.Near test"],
    );
}

#[verdict::test]
fn no_edge_is_lost(v: &Verdict) {
    let judged = |rule: &str, name: &str, source: &str| {
        project("java: .", rule, &OTHERS).with(name, source).run("check").exit
    };
    let ban = "forbid: { from: com.shop.web, to: [java.util.Date, java.lang.Thread, org.slf4j] }";
    let banned = ["import java.util.*; class Page { Date d; }", "class Page { Object o = new Thread(); }"];
    v.p_all("a ban sees through a wildcard", banned, |source| {
        judged(ban, PAGE, &format!("package com.shop.web; {source}")) == 1
    });
    v.p_eq(
        "and holds without one",
        judged(ban, PAGE, "package com.shop.web; import java.util.*; class Page { List l; }"),
        0,
    );
    let unread = [
        (PAGE, "class Page {"),
        (PAGE, "import a.B class Page {}"),
        (PAGE, "some words"),
        ("src/main/kotlin/A.kt", ""),
    ];
    v.p_all("what cannot be read is no pass", unread, |(name, source)| judged(ban, name, source) == 4);
    let excluded = project(
        "java: ., exclude: Near.java",
        "forbid: { from: com.shop.web.Fake, to: com.shop.web.Near }",
        &OTHERS,
    );
    v.p_eq("an excluded class is still an end", excluded.run("check").exit, 1);
}

#[test]
fn package_patterns_work_and_a_renamed_class_is_nothing_new() {
    let source =
        |name: &str| format!("package com.shop.db;\n\nclass {name} {{\n  com.shop.web.Near near;\n}}\n");
    let old = "src/main/java/com/shop/db/Old.java";
    let project = committed(
        project("java: .", "within: com.shop, layers: [web, db]", &OTHERS).with(old, source("Old")),
    );
    assert_eq!(findings(&project, ""), [json!([["com.shop.db.Old", "com.shop.web.Near"]])]);
    std::fs::remove_file(project.path().join(old)).unwrap();
    let project =
        project.with("src/main/java/com/shop/db/old/Old.java", source("Old").replace(".db;", ".db.old;"));
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 1, 0]);
}
