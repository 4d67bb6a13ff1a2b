//! Files that are no model or population at all, and files as other systems save them.

use std::fmt::Write;

use serde_json::json;

use crate::project::{Project, acyclic, assert_has, checkout, each};

/// The file is refused as a model, as a head and as a base, with this code and these words.
#[track_caller]
fn assert_refused(project: Project, name: &str, code: &str, words: &str) {
    for files in [
        format!("{name} head.json"),
        format!("model.json {name}"),
        format!("model.json head.json --baseline {name}"),
    ] {
        assert_eq!(
            each(&project.json(&format!("check {files}"))["issues"], "rule_id"),
            json!([code]),
            "{files}"
        );
        let run = project.run(&format!("check {files}"));
        assert_eq!((run.exit, run.stdout.as_str()), (3, ""));
        assert_has(&run.stderr, words);
        assert_has(&run.stderr, name);
    }
}

fn project() -> Project {
    Project::new(&[acyclic()], json!({}))
}

#[track_caller]
fn assert_file_refused(name: &str, content: impl AsRef<[u8]>, code: &str, words: &str) {
    assert_refused(project().with(name, content), name, code, words);
}

#[test]
fn a_missing_file_or_a_directory() {
    assert_refused(project(), "haed.json", "input:missing", "did you mean `head.json`?");
    assert_refused(project().with("folder/file", ""), "folder", "input:directory", "a directory");
}

#[test]
fn an_empty_file() {
    assert_file_refused("f.json", "", "input:empty", "empty");
    assert_file_refused("f.yaml", "\u{feff} \r\n", "input:empty", "empty");
    assert_file_refused("f.yaml", "# Only a comment.\n", "input:empty", "empty");
}

#[test]
fn a_truncated_file() {
    assert_file_refused("f.json", r#"{"facts": {"uses": [{"user": "a"#, "input:truncated", "truncated");
    assert_file_refused("f.yaml", "facts: { uses: [{ user: a", "input:syntax", "truncated");
}

#[test]
fn a_file_that_is_not_utf8() {
    assert_file_refused("f.yaml", b"a: 1\nb: caf\xe9 noir\n", "input:not-utf8", "f.yaml:2:7");
    assert_file_refused("f.yaml", b"a\0:\0", "input:not-utf8", "UTF-16");
    assert_file_refused("f.json", b"\x1f\x8b\x08\0", "input:not-utf8", "gzip");
}

#[test]
fn a_duplicate_key() {
    assert_file_refused("f.json", "{\"facts\": {},\n\"facts\": {}}", "input:duplicate-key", "f.json:2:1");
    assert_file_refused(
        "f.yaml",
        "facts:\n  uses: []\n  uses: []\n",
        "input:duplicate-key",
        "first given here",
    );
    assert_file_refused(
        "f.yaml",
        "facts:\n  uses:\n  - user: a\n    user: b\n",
        "input:duplicate-key",
        "f.yaml:4:5",
    );
    assert_file_refused("f.yaml", "facts:\r  uses: []\r  uses: []\r", "input:duplicate-key", "f.yaml:3:3");
}

#[test]
fn a_second_document() {
    assert_file_refused("f.yaml", "facts: {}\n---\nfacts: {}\n", "input:syntax", "document");
    assert_file_refused("f.json", "{\"facts\": {}}\n{}", "input:syntax", "document");
}

#[test]
fn a_file_that_was_pasted_or_merged() {
    assert_file_refused("f.yaml", "```yaml\nfacts: {}\n```\n", "input:syntax", "Markdown fence");
    assert_file_refused("f.json", "```json\n{}\n```\n", "input:syntax", "Markdown fence");
    assert_file_refused("f.yaml", "version:\u{a0}1\nfacts: {}\n", "input:syntax", "no-break spaces");
    assert_file_refused("f.json", "{\n<<<<<<< HEAD\n", "input:syntax", "merge conflict");
}

#[test]
fn an_alias_bomb() {
    let mut bomb = String::from("a0: &a0 [x, x, x, x, x, x, x, x, x]\n");
    for level in 1..40 {
        writeln!(bomb, "a{level}: &a{level} [{}]", format!("*a{}, ", level - 1).repeat(9)).unwrap();
    }
    assert_file_refused("f.yaml", bomb, "input:alias-expansion", "--max-alias-nodes");
}

#[test]
fn nesting_100_000_deep() {
    let deep = format!("{{\"facts\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    assert_file_refused("f.json", &deep, "input:too-deep", "--max-depth");
    assert_file_refused("f.yaml", &deep, "input:too-deep", "--max-depth");
    assert_file_refused(
        "f.yaml",
        format!("facts:\n{}x", "- ".repeat(100_000)),
        "input:too-deep",
        "--max-depth",
    );
    // With the limit lifted, it is still no population, and still no stack overflows.
    assert_eq!(project().with("f.json", deep).run("check f.json head.json --max-depth 200000").exit, 3);
}

#[test]
fn a_file_past_the_size_limit() {
    assert_eq!(
        each(&project().report("--max-file-bytes 100")["issues"], "rule_id"),
        json!(["input:too-large"])
    );
}

#[test]
fn files_in_the_wrong_order() {
    assert_has(&project().run("check head.json model.json").stderr, "is a population, not a model");
    assert_has(&project().run("check model.json model.json").stderr, "is a model, not a population");
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let example = |name| {
        std::fs::read_to_string(checkout().join("examples/shop").join(name)).unwrap().replace("\r\n", "\n")
    };
    let looped = Project::new(&[acyclic()], json!({ "uses": [["a", "a"]] }));
    let own = |name| std::fs::read_to_string(looped.path().join(name)).unwrap();
    for (extension, texts) in [
        ("yaml", ["model.orm.yaml", "new-loop.pop.yaml"].map(example)),
        ("json", ["model.json", "head.json"].map(own)),
    ] {
        let report = |save: fn(&str) -> String| {
            let project = Project::empty()
                .with(&format!("m.{extension}"), save(&texts[0]))
                .with(&format!("p.{extension}"), save(&texts[1]));
            project.json(&format!("check m.{extension} p.{extension} --rule-ids"))
        };
        let clean = report(str::to_owned);
        assert_eq!(clean["exit_code"], 1);
        assert_eq!(report(|text| format!("\u{feff}{}", text.replace('\n', "\r\n"))), clean);
    }
}

#[test]
fn a_loop_of_a_million_nodes_overflows_no_stack() {
    const NODES: usize = 1_000_000;
    let edges: Vec<String> =
        (0..NODES).map(|node| format!(r#"{{"tag":{node},"other":{}}}"#, (node + 1) % NODES)).collect();
    let head = format!(
        r#"{{"population":{{"model":"m","source":"synthetic"}},"facts":{{"tagged":[{}]}}}}"#,
        edges.join(",")
    );
    let run = Project::new(&[json!({ "in": "tagged", "type": "ring", "variant": "acyclic" })], json!({}))
        .with("head.json", head)
        .text("");
    assert_eq!(run.exit, 1);
    assert_has(&run.stdout, "1 strongly connected group (size 1000000) holds 1000000 edges");
}
