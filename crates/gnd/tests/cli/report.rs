//! The schemas, and the model's digest.

use serde_json::json;
use verdict::Verdict;

use crate::project::{Project, REPORT_SCHEMA, acyclic, opaque, schema, with};
use crate::support::{atom, compare, model, population};

#[verdict::test]
fn the_report_schema_is_closed(v: &Verdict) {
    let report = Project::new(&[acyclic()], json!({ "uses": [["a", "a"]] }))
        .with_base(json!({}))
        .report("--baseline base.json");
    let maps = ["", "/counts", "/verdicts/0", "/coverage/uses", "/extraction", "/assurance", "/baseline"];
    v.p_none("no map takes another field", maps, |place| {
        let mut grown = report.clone();
        grown.pointer_mut(place).unwrap()["extra"] = json!(1);
        REPORT_SCHEMA.is_valid(&grown)
    });
    let fields =
        [("", "baseline"), ("", "model_digest"), ("/verdicts/0", "remedy"), ("/baseline", "undecided")];
    v.p_none("no field is optional", fields, |&(place, field)| {
        let mut shrunk = report.clone();
        shrunk.pointer_mut(place).unwrap().as_object_mut().unwrap().remove(field).unwrap();
        REPORT_SCHEMA.is_valid(&shrunk)
    });
    assert!(!REPORT_SCHEMA.is_valid(&with(&report, json!({ "schema_version": 7 }))));
}

#[test]
fn the_input_schemas_accept_what_loads_and_refuse_a_slip() {
    let any_of = json!({ "any_of": [{ "comparison": compare("$p", "in", json!([1])) }, { "absence": atom("away", json!(["$p"])) }] });
    let guarded =
        json!({ "type": "guarded", "antecedent": [atom("away", json!(["$p"]))], "consequent": any_of });
    let (models, populations) = (schema("model"), schema("population"));
    assert!(models.is_valid(&model(&[acyclic(), guarded])));
    assert!(!models.is_valid(&model(&[with(&acyclic(), json!({ "variant": "acylic" }))])));
    assert!(!models.is_valid(&model(&[with(&acyclic(), json!({ "in": null }))])));
    assert!(populations.is_valid(&population(&json!({ "uses": [["a", opaque()]], "person": [1] }))));
    assert!(!populations.is_valid(&population(&json!({ "uses": [["a", null]] }))));
}

#[test]
fn the_digest_follows_the_model_and_not_its_spelling() {
    let digest = |name: &str, text: &str| {
        let project = Project::new(&[], json!({}))
            .with(name, text)
            .with("head.yaml", "population: { model: m, source: fixture }\nfacts: {}");
        project.json(&format!("check {name} head.yaml"))["model_digest"].as_str().unwrap().to_owned()
    };
    let yaml = "# A comment.\nfact_types: []\nobject_types:\n- {kind: value, id: a, primitive: 'String'}\nversion: 1\n";
    let json = r#"{"version": 1, "object_types": [{"id": "a", "kind": "value", "primitive": "String"}], "fact_types": []}"#;
    assert_eq!(digest("m.yaml", yaml), digest("m.json", json));
    assert_ne!(digest("m.yaml", yaml), digest("m.yaml", &yaml.replace("String", "Date")));
}

#[test]
fn validate_reads_the_model_alone() {
    let project = Project::empty().with_json("model.json", &model(&[acyclic()]));
    assert_eq!(
        project.run("validate model.json").stdout,
        "model.json is valid: 8 object types, 9 fact types, 1 rule\n"
    );
    let report = project.json("validate model.json");
    assert_eq!(
        json!([report["schema_version"], report["command"], report["exit_code"]]),
        json!([3, "validate", 0])
    );
    assert_eq!(project.json("validate gone.json")["exit_code"], 3);
}
