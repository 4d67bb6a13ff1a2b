//! `gnd explain`, and that it keeps up with the code.

use gnd_report::explain::{RULE_KINDS, explain};
use verdict::Verdict;

use crate::project::{Project, assert_has, checkout};

#[test]
fn a_topic_is_explained_with_an_example_and_a_slip_gets_the_nearest() {
    let run = |topic: &str| Project::empty().run(&format!("explain {topic}"));
    assert_has(&run("ring").stdout, "Example: under `imports`: `type: ring, variant: acyclic`");
    assert_eq!(run("div-zero").stdout, run("term:div-zero").stdout);
    assert_has(&run("").stdout, "\n  opaque-value\n");
    assert_eq!(run("opaque-valeu").exit, 64);
    assert_has(&run("opaque-valeu").stderr, "did you mean `opaque-value`?");
}

/// Error codes and the kinds of a rule file cannot be declared without their entries.
#[verdict::test]
fn every_reason_and_family_of_constraints_is_explained(v: &Verdict) {
    let lists = ["gnd-engine/src/reason.rs", "gnd-rules/src/model/families/mod.rs"];
    let text =
        lists.map(|file| std::fs::read_to_string(checkout().join("crates").join(file)).unwrap()).concat();
    let topics =
        text.split('"').skip(1).step_by(2).filter(|word| !word.contains(' ') && !word.ends_with("ternal"));
    v.min(45).p_all("each has an entry", topics, |topic| explain(Some(topic)).is_ok());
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
