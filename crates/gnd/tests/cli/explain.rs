//! `gnd explain`, and that it keeps up with the code.

use gnd_report::explain::{RULE_KINDS, explain};
use verdict::Verdict;

use crate::project::{Project, assert_has, checkout, files_under};

#[test]
fn a_topic_is_explained_with_an_example_and_a_slip_gets_the_nearest() {
    let run = |topic: &str| Project::empty().run(&format!("explain {topic}"));
    assert_has(&run("ring").stdout, "Example: under `imports`: `type: ring, variant: acyclic`");
    assert_eq!(run("div-zero").stdout, run("term:div-zero").stdout);
    assert_has(&run("").stdout, "\n  opaque-value\n");
    assert_eq!(run("opaque-valeu").exit, 64);
    assert_has(&run("opaque-valeu").stderr, "did you mean `opaque-value`?");
}

#[verdict::test]
fn every_code_and_kind_in_the_source_is_explained(v: &Verdict) {
    let crates =
        ["cargo-verdict", "gnd", "gnd-document", "gnd-engine", "gnd-imports", "gnd-rules", "gnd-sources"];
    let files = crates.iter().flat_map(|name| files_under(&checkout().join("crates").join(name).join("src")));
    let mut topics = Vec::new();
    for file in files {
        let text = std::fs::read_to_string(&file).unwrap();
        let prefixes = [
            "input:",
            "shape:",
            "semantic:",
            "population:",
            "reference:",
            "check:",
            "rules:",
            "facts:",
            "baseline:",
            "imports:",
            "lint:",
            "database:",
        ];
        let is_a_name = |word: &&str| {
            !word.ends_with(':')
                && word.bytes().all(|byte| byte.is_ascii_lowercase() || b":-".contains(&byte))
        };
        let is_a_list = file.ends_with("reason.rs") || file.ends_with("families/mod.rs");
        let literals =
            text.split('"').filter(|word| !word.is_empty() && !word.ends_with("ternal")).filter(is_a_name);
        topics.extend(
            literals
                .filter(|word| is_a_list || prefixes.iter().any(|it| word.starts_with(it)))
                .map(str::to_owned),
        );
    }
    let unexplained: Vec<&String> = topics.iter().filter(|topic| explain(Some(topic)).is_err()).collect();
    v.min(150).detail(|| format!("{unexplained:?}")).p_empty("none lacks an entry", &topics, &unexplained);
}

#[verdict::test]
fn the_example_of_each_kind_of_constraint_loads(v: &Verdict) {
    let subtypes = ["library", "service"].map(|id| {
        format!("  - {{ id: {id}, kind: entity, subtype_of: [module], inherits_reference: true }}\n")
    });
    let shop = std::fs::read_to_string(checkout().join("examples/shop/model.orm.yaml")).unwrap();
    let shop = shop.replace("object_types:\n", &format!("object_types:\n{}", subtypes.concat()));
    let examples = (RULE_KINDS.entries)().into_iter().filter_map(|entry| entry.example.split_once("`type: "));
    v.min(16).p_all("each is valid where it says that it stands", examples, |(place, keys)| {
        let rule = format!("- {{ type: {}, <<: *agreed }}\n", keys.trim_end_matches('`'));
        let next = "\n  - id: in_layer";
        let model = if place.starts_with("under") {
            shop.replace(next, &format!("      {rule}{next}"))
        } else {
            format!("{shop}  {rule}")
        };
        model != shop && Project::empty().with("m.yaml", model).run("validate m.yaml").exit == 0
    });
}
