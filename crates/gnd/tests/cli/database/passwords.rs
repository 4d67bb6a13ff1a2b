//! No output shows a part of a password, or its length.

use gnd_report::Format;
use verdict::Verdict;

use super::failures::closed_port;
use super::project;

/// Facts with `§` in the place of a password, and `PORT` in that of a port.
const FACTS: [&str; 20] = [
    r#"{ postgres: "postgres://me:§@127.0.0.1:PORT/x", table: t }"#,
    r#"{ postgres: "postgres://me:§@127.0.0.1:PORT/x", tabel: t }"#,
    r#"{ postgres: "postgres://me:§@127.0.0.1:port/x", table: t }"#,
    r#"{ postgres: "host=127.0.0.1 port=PORT password=§", tabel: t }"#,
    r#"{ postgres: "Host=127.0.0.1;Port=PORT;Uid=me;Pwd=§", tabel: t }"#,
    r#"{ postgres: "Host=127.0.0.1;Port=PORT;Password=§;", table: t }"#,
    r#"{ postgres: "postgres://me:§@127.0.0.1:PORT/x, table: t }"#,
    r#"{ postgres: "postgres://me:§\q§@127.0.0.1:PORT/x", table: t }"#,
    r#"{ postgres: postgres://me:x,§@127.0.0.1:PORT/x, table: t }"#,
    r#"{ postgres: host=127.0.0.1 port=PORT password=x,§, table: t }"#,
    r#"{ postgres: "me:§@127.0.0.1:PORT/x", tabel: t }"#,
    r#"{ postgres: $URL, password: "§", table: t }"#,
    r#"{ postgres: ["postgres://me:§@127.0.0.1:PORT/x"], table: t }"#,
    r#"{ "postgres://me:§@127.0.0.1:PORT/x", table: t }"#,
    r#"{ file: t.csv, separator: "postgres://me:§@127.0.0.1:PORT/x" }"#,
    r#"{ file: t.csv, types: { a: "postgres://me:§@127.0.0.1:PORT/x" } }"#,
    r#"{ trino: "http://127.0.0.1:PORT/a/b?access_token=§", table: t }"#,
    r#"{ trino: "postgres://me:§@127.0.0.1:PORT/x", table: t }"#,
    r#""postgres://me:§@127.0.0.1:PORT/x""#,
    "\n    postgres: >\n      host=127.0.0.1 port=PORT\n      password=§\n    tabel: t",
];

/// All that the commands write, without what differs between any two runs.
fn outputs(facts: &str, password: &str, port: u16) -> String {
    let filled = |text: &str| text.replace('§', password).replace("PORT", &port.to_string());
    let project = project(&[format!("t: {}", filled(facts))], &["r: { in: t, check: a < 0 }"]);
    let files: String =
        Format::ALL.iter().map(|format| format!(" --output {0}=report.{0}", format.1)).collect();
    let mut commands = vec![format!("check{files}")];
    if facts == FACTS[0] {
        let url = "postgres://me:§@127.0.0.1:PORT/x";
        commands.extend(["sql", "facts t", "snapshot -o day"].map(Into::into));
        commands.extend([format!("init . {url}"), format!("check {url}"), format!("check --format {url}")]);
    }
    let mut texts = String::new();
    for command in commands {
        let output = project.command("").args(command.split(' ').map(filled)).output().unwrap();
        assert!(!output.status.success());
        texts.extend([output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap()));
    }
    let read = |name| std::fs::read_to_string(project.path().join(format!("report.{name}"))).unwrap();
    texts.extend(Format::ALL.map(|format| read(format.1)));
    let is_a_digest = |word: &&str| word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    texts.split('"').filter(|word| !is_a_digest(&word.trim_start_matches("sha256:"))).collect()
}

#[verdict::test]
fn the_output_is_the_same_whatever_the_password(v: &Verdict) {
    let port = closed_port();
    let long = format!("s3cr/et@word é;{}", "hunter2".repeat(15));
    v.p_all("in each format, for each way to misplace one", FACTS, |facts| {
        let [short, long] = ["zq", &long].map(|password| outputs(facts, password, port));
        assert_eq!(short.lines().zip(long.lines()).find(|(short, long)| short != long), None, "{facts}");
        short.len() == long.len()
    });
}
