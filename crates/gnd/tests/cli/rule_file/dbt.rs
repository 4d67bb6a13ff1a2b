//! What is refused of a dbt project before any database is asked.

use serde_json::{Value as Json, json};

use super::assert_refused;
use crate::project::{Project, assert_has};

const SCHEMA: &str = "models:\n  - name: t\n    columns:\n      - name: a\n        tests:\n          - accepted_values: { values: [1, 2], quote: false }\n";
/// Of `select 1 as a`.
const CHECKSUM: &str = "1ffb038d4d1f5277cc2217a170ad007182a1578afa05eee7486a31491b1c3e7a";

/// As dbt 1.7 writes one, without all that gnd does not read. `relation` is that of the one model.
pub(crate) fn manifest(adapter: &str, schema: &str, relation: &str) -> Json {
    let model = json!({
        "unique_id": "model.p.t", "resource_type": "model", "name": "t", "package_name": "p", "original_file_path": "models/t.sql",
        "schema": schema, "relation_name": relation, "checksum": { "name": "sha256", "checksum": CHECKSUM },
    });
    let test = json!({
        "unique_id": "test.p.values.1", "resource_type": "test", "name": "values", "package_name": "p", "original_file_path": "models/t.yml",
        "schema": "audit", "column_name": "a", "attached_node": "model.p.t", "depends_on": { "nodes": ["model.p.t"] },
        "test_metadata": { "name": "accepted_values", "kwargs": { "column_name": "a", "values": [1, 2], "quote": false } },
    });
    let version = "https://schemas.getdbt.com/dbt/manifest/v11.json";
    let metadata = json!({ "dbt_schema_version": version, "generated_at": "2020-01-01T00:00:00Z", "project_name": "p", "adapter_type": adapter });
    json!({ "metadata": metadata, "nodes": { "model.p.t": model, "test.p.values.1": test } })
}

pub(crate) fn project_with(manifest: &Json, output: &str) -> Project {
    Project::empty()
        .with("gnd.yaml", "version: 1\ndbt: .\n")
        .with("dbt_project.yml", "name: p\nprofile: p\n")
        .with("profiles.yml", format!("p:\n  target: dev\n  outputs:\n    dev: {{ {output} }}\n"))
        .with("models/t.sql", "select 1 as a\n")
        .with("models/t.yml", SCHEMA)
        .with_json("target/manifest.json", manifest)
}

fn project(change: impl FnOnce(&mut Json)) -> Project {
    let mut manifest = manifest("postgres", "s", "\"s\".\"t\"");
    change(&mut manifest);
    project_with(&manifest, "type: postgres, host: 127.0.0.1, port: 1, schema: s")
}

#[test]
fn a_manifest_that_fits_the_files_is_valid_without_a_profile() {
    let project = project(|_| {}).with("profiles.yml", "").with("models/t.sql", "\r\nselect 1 as a\r\n");
    assert_has(&project.run("validate").stdout, "1 table, 1 rule");
}

#[test]
fn a_manifest_that_is_not_the_projects_names_the_command_to_run() {
    let with = |file: &str, text: &str| project(|_| {}).with(file, text);
    let overriding = json!({ "m": { "name": "default__test_accepted_values", "package_name": "other" } });
    let cases = [
        (with("gnd.yaml", "version: 1\ndbt: { manifest: absent.json }\n"), "has written no manifest"),
        (with("target/manifest.json", "{\"metadata\": {"), "no whole manifest"),
        (with("models/t.sql", "select 2 as a"), "has changed"),
        (with("models/u.sql", "select 2 as a"), "newer than the manifest"),
        (with("models/t.yml", &SCHEMA.replace("2]", "3]")), "t.yml:6"),
        (with("models/t.yml", &format!("{SCHEMA}          - unique\n")), "t.yml:7"),
        (with("models/u.yml", SCHEMA), "u.yml:6"),
        (with("models/t.yml", &format!("{SCHEMA}\t- [")), "t.yml:1"),
        (with("models/t.yml", &SCHEMA.replace(", quote: false", "")), "t.yml:6"),
        (with("macros/m.sql", "{% macro m() %}{% endmacro %}"), "newer than the manifest"),
        (project(|it| it["metadata"]["dbt_schema_version"] = json!("x/manifest/v99.json")), "`v99`"),
        (project(|it| it["nodes"]["model.p.t"]["schema"] = json!("prod")), "another target"),
        (project(|it| it["macros"] = overriding), "lacks the compiled SQL"),
    ];
    for (project, cause) in cases {
        assert_refused(&project, "", &[cause, "run `dbt compile`"]);
    }
}

#[test]
fn a_file_that_dbt_ignores_is_not_new() {
    let project = project(|_| {})
        .with("models/draft.sql", "select 2")
        .with(".dbtignore", "draft.sql\n")
        .with("macros/old.sql", "{# nothing #}");
    assert_eq!(project.run("validate").exit, 0);
}

#[test]
fn a_fault_in_a_profile_shows_no_secret() {
    let cases = [
        (
            "type: postgres, schema: s, password: hunter2, host: \"{{ env_var('UNSET_HOST') }}\"",
            "`UNSET_HOST` is not set",
        ),
        ("type: postgres, schema: s, password: \"{{ 'hunter2' | upper }}\"", "renders no Jinja"),
        ("type: snowflake, password: hunter2", "adbc"),
        ("type: postgres, pass: hunter2: [", "no valid YAML"),
        (
            "type: postgres, schema: s, host: 127.0.0.1, port: 1, dbname: \"{{ env_var('DBT_ENV_SECRET_DB') }}\"",
            "cannot connect",
        ),
    ];
    for (output, cause) in cases {
        let project = project_with(&manifest("postgres", "s", "t"), output);
        let run = project.command("check").env("DBT_ENV_SECRET_DB", "hunter2").output().unwrap();
        let said = String::from_utf8(run.stderr).unwrap();
        assert_has(&said, cause);
        assert_eq!((run.status.code(), said.contains("hunter2")), (Some(3), false), "{said}");
    }
}

#[test]
fn a_misspelt_setting_under_meta_is_refused() {
    let project = project(|it| it["nodes"]["model.p.t"]["meta"] = json!({ "gnd": { "keys": "a" } }));
    assert_refused(&project, "", &["`meta.gnd` of `t`"]);
}
