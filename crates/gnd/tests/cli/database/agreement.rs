//! The same rows give the same report from a database as from a file.

use serde_json::Value as Json;
use verdict::Verdict;

use super::generate::{Generator, Rows};
use super::project;
use super::server::{Schema, Server};
use crate::project::Project;
use crate::support::items;

const FLAGS: &str = "--now 2026-02-01T06:00Z -v --output text=report.txt";

/// Each verdict with its number of subjects, and the whole text on one line.
fn verdicts(project: &Project) -> (Vec<Json>, String) {
    let report = project.json(&format!("check {FLAGS}"));
    assert!(items(&report["issues"]).is_empty(), "{:#}", report["issues"]);
    let text = std::fs::read_to_string(project.path().join("report.txt")).unwrap();
    let subjects = |verdict: &Json| {
        let name = verdict["address"].as_str().unwrap().trim_start_matches("constraint:");
        let is_another = |line: &&str| {
            !line.strip_prefix(name).is_some_and(|it| it.starts_with(": ") || it.starts_with(" ("))
        };
        text.lines().skip_while(is_another).find(|line| line.starts_with("  subjects: ")).unwrap()
    };
    let verdicts =
        items(&report["verdicts"]).iter().map(|verdict| serde_json::json!([verdict, subjects(verdict)]));
    (verdicts.collect(), Vec::from_iter(text.split_whitespace()).join(" "))
}

struct Compared {
    rule: String,
    ran_as_sql: bool,
    /// From the file, and from the database.
    verdicts: [Json; 2],
}

/// With `through_adbc`, the database is reached by its driver, and sent portable SQL.
fn compare(schema: &Schema, through_adbc: bool, seed: u64, count: usize) -> Vec<Compared> {
    let mut generator = Generator { random: fastrand::Rng::with_seed(seed), is_wild: seed % 2 == 1 };
    let engine = schema.server.engine;
    let has_types = seed % 4 >= 2;
    // Portable SQL leaves most columns to gnd if there are markers for numbers.
    let settings = |usual: String| if through_adbc && seed % 4 < 2 { "key: id".into() } else { usual };
    let tables = [
        ("t", generator.rows(40), settings(generator.settings(has_types))),
        ("u", generator.rows(4), settings(generator.settings(seed % 8 >= 4))),
    ];
    if engine == "postgres" {
        let loose = "provider = icu, locale = 'und-u-ks-level1', deterministic = false";
        schema.server.run(&format!("CREATE COLLATION {}.loose ({loose})", schema.name));
    }
    tables.iter().for_each(|(name, rows, _)| {
        _ = schema.table(name, &Rows::columns(engine, &schema.name), &rows.values(engine))
    });
    let part = format!("part: {{ from: t, where: {} }}", serde_json::json!(generator.filter()));
    let with_part = |facts: [String; 2]| [&facts[..], std::slice::from_ref(&part)].concat();
    let in_files = with_part(
        tables.each_ref().map(|(name, _, settings)| format!("{name}: {{ file: {name}.jsonl, {settings} }}")),
    );
    let mut rules: Vec<String> = (0..count)
        .map(|at| {
            format!("r{at}: {{ in: {}, {} }}", if at % 10 == 9 { "part" } else { "t" }, generator.rule())
        })
        .collect();
    // Some make no sense, as a date beside a word does.
    let issues = project(&in_files, &rules).json("validate")["issues"].to_string();
    rules.retain(|rule| !issues.contains(&format!("rules.{}.", rule.split(':').next().unwrap())));
    let in_database = with_part(tables.each_ref().map(|(name, _, settings)| match through_adbc {
        true => super::adbc::facts(schema, name, settings),
        false => schema.facts(name, settings),
    }));
    let with_files = |rules: &[String]| {
        let with_table = |it: Project, (name, rows, _): &(&str, Rows, String)| {
            it.with(&format!("{name}.jsonl"), rows.json_lines())
        };
        tables.iter().fold(project(&in_files, rules), with_table)
    };
    // Others meet cells that cannot be ordered, and must stop the run in either place.
    let refusals = with_files(&rules).json("check --now 2026-02-01T06:00Z")["issues"].to_string();
    let is_refused =
        |rule: &mut String| refusals.contains(&format!("`{}` cannot", rule.split(':').next().unwrap()));
    let refused: Vec<String> = rules.extract_if(.., is_refused).collect();
    if !refused.is_empty() {
        let there = project(&in_database, &refused).json("check --now 2026-02-01T06:00Z");
        assert_eq!(
            items(&there["issues"]).len(),
            refused.len(),
            "seed {seed}: {refused:#?} {:#}",
            there["issues"]
        );
    }
    let files = with_files(&rules);
    let database = project(&in_database, &rules);
    let ((expected, _), (found, text)) = (verdicts(&files), verdicts(&database));
    assert_eq!(expected.len(), found.len());
    let compared = |(at, (expected, found)): (usize, (Json, Json))| {
        let name = expected[0]["constraint_ref"].as_str().unwrap().trim_start_matches("rules.");
        let rule = format!("seed {seed}, {}", rules.get(at).map_or(name, String::as_str));
        Compared {
            ran_as_sql: !text.contains(&format!(" {name} was evaluated locally")),
            rule,
            verdicts: [expected, found],
        }
    };
    expected.into_iter().zip(found).enumerate().map(compared).collect()
}

/// `GND_TEST_SEEDS=100` goes on through so many further seeds.
fn agrees(v: &Verdict, engine: &'static str, through_adbc: bool, seeds: u64, rules: usize) {
    let claim = &format!(
        "each rule gives{} what it gives from a file",
        if through_adbc { " through ADBC" } else { "" }
    );
    let Some(server) = Server::find(v, engine, claim) else { return };
    let further = std::env::var("GND_TEST_SEEDS").map_or(0, |seeds| seeds.parse().unwrap());
    let all: Vec<Compared> = (0..seeds + further)
        .flat_map(|seed| compare(&server.clone().schema(), through_adbc, seed, rules))
        .collect();
    let differing = || all.iter().filter(|it| it.verdicts[0] != it.verdicts[1]);
    let brief = |verdict: &Json| format!("{} {}", verdict[0]["message"], verdict[1]);
    let shown = |it: &Compared| {
        format!("\n{}\n  file: {}\n  there: {}", it.rule, brief(&it.verdicts[0]), brief(&it.verdicts[1]))
    };
    v.detail(|| differing().take(5).map(shown).collect::<String>()).p_all(
        format!("{engine}: {claim}"),
        &all,
        |it| it.verdicts[0] == it.verdicts[1],
    );
    let percent = if through_adbc { 5 } else { 60 };
    let as_sql = all.iter().filter(|it| it.ran_as_sql).count();
    v.detail(|| format!("{as_sql} of {}", all.len()))
        .p(format!("{engine}: {percent}% of the rules ran as SQL"), 100 * as_sql >= percent * all.len());
}

#[verdict::test]
fn random_rules_agree_in_postgres(v: &Verdict) {
    agrees(v, "postgres", false, 8, 120);
}

#[verdict::test]
fn random_rules_agree_in_duckdb(v: &Verdict) {
    agrees(v, "duckdb", false, 8, 120);
}

#[verdict::test]
fn random_rules_agree_in_portable_sql(v: &Verdict) {
    agrees(v, "duckdb", true, 3, 120);
    if Server::find(v, "duckdb", "the driver of PostgreSQL is there").is_some() {
        agrees(v, "postgres", true, 3, 120);
    }
}

#[verdict::test]
fn random_rules_agree_in_trino(v: &Verdict) {
    agrees(v, "trino", false, 4, 20);
}

/// Each is a trap for SQL that is written the plain way, with the ids of the rows that break it.
const TRAPS: [(&str, &[u64]); 14] = [
    ("check: n / 2 <> 3", &[]),
    ("check: n / 2 = 3.5", &[2, 3]),
    ("check: 1 / n > 0", &[2]),
    ("check: n * n * n >= 0", &[]),
    ("check: n + n > n", &[2]),
    ("check: x < 1", &[]),
    ("required: x", &[2, 4]),
    ("check: x + 0.2 = 0.3", &[3]),
    ("unique: w", &[]),
    ("check: w < 'a'", &[1, 3]),
    ("check: w = 'a'", &[2, 3, 4]),
    ("check: w not in ('B')", &[2]),
    ("check: z >= date '2026-02-01'", &[2, 3]),
    ("unique: z", &[2, 3]),
];

#[verdict::test]
fn the_usual_traps_run_as_sql_and_are_judged_as_in_a_file(v: &Verdict) {
    Server::all(v, "they are", |schema| {
        let (double, zoned) = ("double precision", "timestamp with time zone");
        let row = |id, n, x, w, z| {
            let z = if schema.server.is_trino() {
                String::from(z)
            } else {
                String::from(z).replace(" +", "+").replace(" -", "-")
            };
            format!("({id}, {n}, CAST({x} AS {double}), {w}, CAST({z} AS {zoned}))")
        };
        let rows = [
            row(1, "7", "'0.1'", "'a'", "'2026-01-31 23:00:00 -02:00'"),
            row(2, "0", "'NaN'", "'B'", "'2026-02-01 01:00:00 +02:00'"),
            row(3, "9223372036854775807", "'0.5'", "'a '", "'2026-01-31 23:00:00 +00:00'"),
            row(4, "NULL", "NULL", "''", "NULL"),
        ];
        schema.table(
            "t",
            &format!("id integer, n bigint, x {double}, w varchar, z {zoned}"),
            &rows.join(", "),
        );
        let rules: Vec<String> =
            TRAPS.iter().enumerate().map(|(at, trap)| format!("r{at}: {{ in: t, {} }}", trap.0)).collect();
        let (found, text) = verdicts(&project(&[schema.facts("t", "key: id")], &rules));
        let ids = |verdict: &Json| {
            items(&verdict[0]["offending_facts"])
                .iter()
                .map(|row| row["id"].as_u64().unwrap())
                .collect::<Vec<_>>()
        };
        assert_eq!(found.iter().map(ids).collect::<Vec<_>>(), TRAPS.map(|trap| trap.1), "{text}");
        text.contains(&format!("{} rules ran in", TRAPS.len()))
    });
}

/// These come with the counts, in a query that several rules share, or in one of their own.
#[verdict::test]
fn every_offender_comes_back_however_many_and_long_they_are(v: &Verdict) {
    Server::each(v, "they do", |schema| {
        let numbers = match schema.server.is_trino() {
            true => {
                "(SELECT 100 * a + b AS n FROM UNNEST(sequence(0, 109)) AS a(a), UNNEST(sequence(1, 100)) AS b(b))"
            }
            false => "(SELECT generate_series(1, 11000) AS n)",
        };
        schema.server.run(&format!(
            "CREATE TABLE {}.t AS SELECT n, n % 2 AS odd, rpad('\"\\', CASE WHEN n < 3 THEN 500 ELSE 3 END, 'x') AS w FROM {numbers} AS s",
            schema.name
        ));
        let rules = [
            ("check: n > 10500", 10_500),
            ("check: n > 10000", 10_000),
            ("check: n <> 7", 1),
            ("check: length(w) < 9", 2),
            ("check: \"n > 4 or w = 'y'\"", 4),
            ("check: \"n < 10999 or w = 'y'\"", 2),
            ("required: w", 0),
            ("unique: odd", 11_000),
        ];
        let written: Vec<String> =
            rules.iter().enumerate().map(|(at, rule)| format!("r{at}: {{ in: t, {} }}", rule.0)).collect();
        let (found, text) = verdicts(&project(&[schema.facts("t", "")], &written));
        let rows: Vec<&[Json]> = found.iter().map(|verdict| items(&verdict[0]["offending_facts"])).collect();
        assert_eq!(rows.iter().map(|rows| rows.len()).collect::<Vec<_>>(), rules.map(|rule| rule.1));
        assert_eq!(rows[5][0], serde_json::json!({ "n": 10_999, "w": "\"\\x" }));
        text.contains(&format!("{} rules ran in", rules.len()))
    });
}

#[verdict::test]
fn offenders_that_are_too_large_to_wait_in_memory_are_asked_for_again(v: &Verdict) {
    Server::each(v, "none is lost", |schema| {
        let numbers = match schema.server.is_trino() {
            true => "UNNEST(sequence(1, 200))",
            false => "generate_series(1, 200)",
        };
        schema.server.run(&format!(
            "CREATE TABLE {}.t AS SELECT n, rpad('w', 50000, 'x') AS w FROM {numbers} AS s(n)",
            schema.name
        ));
        let rules = ["n > 1", "length(w) < n", "length(w) < n - 1", "n > 2"];
        let written: Vec<String> =
            rules.iter().enumerate().map(|(at, rule)| format!("r{at}: {{ in: t, check: {rule} }}")).collect();
        let (found, _) = verdicts(&project(&[schema.facts("t", "")], &written));
        found.iter().map(|verdict| items(&verdict[0]["offending_facts"]).len()).eq([1, 200, 200, 2])
    });
}

#[verdict::test]
fn the_counts_read_no_text_that_only_names_offenders(v: &Verdict) {
    Server::all(v, "they read none", |schema| {
        schema.server.run(&format!("CREATE TABLE {}.t AS SELECT 1 AS n, 'a' AS label", schema.name));
        let project = project(&[schema.facts("t", "key: label")], &["r: { in: t, check: n > 0 }"]);
        let script = project.run("sql").stdout;
        let naming = |line: &&str| line.contains("\"label\"");
        script.lines().filter(naming).map(|query| query.contains("count(*)")).eq([false])
    });
}
