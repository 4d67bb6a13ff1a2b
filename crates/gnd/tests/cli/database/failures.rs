//! A database that cannot be read exits 3 with the cause, and never gives a verdict.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use verdict::Verdict;

use super::project;
use super::server::Server;
use crate::project::{Project, assert_has};
use crate::rule_file::assert_refused;

const RULE: [&str; 1] = ["r: { in: t, check: a < 0 }"];

fn at(engine: &str, url: &str, table: &str) -> Project {
    project(&[format!("t: {{ {engine}: \"{url}\", table: {table} }}")], &RULE)
}

/// The first error's code. Neither that run nor one for a snapshot may give anything else.
#[track_caller]
fn refusal(project: &Project, flags: &str) -> String {
    let report = project.json(&format!("check {flags}"));
    assert_eq!((&report["exit_code"], &report["verdicts"]), (&3.into(), &serde_json::json!([])));
    assert_eq!(project.run(&format!("snapshot -o day {flags}")).exit, 3);
    assert!(!project.path().join("day").exists());
    report["issues"][0]["rule_id"].as_str().unwrap().into()
}

/// A port of this test's own, on which nothing listens any more.
pub(super) fn closed_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[test]
fn a_refused_connection_names_its_cause() {
    for (engine, scheme) in [("postgres", "postgres"), ("trino", "http")] {
        let project = at(engine, &format!("{scheme}://me@127.0.0.1:{}/a", closed_port()), "b.c");
        assert_refused(&project, "", &["database:connection", "cannot connect", "refused"]);
    }
}

#[test]
fn a_server_that_never_answers_is_a_time_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for (engine, scheme) in [("postgres", "postgres"), ("trino", "http")] {
        let project = at(engine, &format!("{scheme}://me@{}/a", silent.local_addr().unwrap()), "b.c");
        assert_refused(&project, "--query-timeout 1", &["database:timeout"]);
    }
}

#[test]
fn a_bad_address_or_setting_is_named() {
    assert_refused(&at("postgres", "$GND_NO_SUCH_VARIABLE", "t"), "", &["`GND_NO_SUCH_VARIABLE` is not set"]);
    assert_refused(&at("postgres", "host=db;password=x", "t"), "", &["no address of a PostgreSQL database"]);
    assert_refused(&project(&["t: postgres://db/x".into()], &RULE), "", &["{ postgres: URL, table: NAME }"]);
    let with_a_service =
        at("postgres", "postgres://", "t").command("check").env("PGSERVICE", "other").output().unwrap();
    assert_has(&String::from_utf8_lossy(&with_a_service.stderr), "does not read service files");
    let unsupported = [
        ("PGSSLCRL", "revoked.crl", "`sslcrl`"),
        ("PGREQUIREAUTH", "scram-sha-256", "`require_auth`"),
        ("PGGSSENCMODE", "require", "`gssencmode`"),
    ];
    for (variable, value, setting) in unsupported {
        let project = at("postgres", &format!("postgres://127.0.0.1:{}", closed_port()), "t");
        let output = project.command("check").env(variable, value).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), setting);
    }
    assert_refused(&at("postgres", "mysql://db/x", "t"), "", &["no address of a PostgreSQL database"]);
    assert_refused(&at("postgres", "postgres://db/x?sslmod=require", "t"), "", &["`sslmod`"]);
    assert_refused(&at("trino", "http://me:word@db/a/b", "t"), "", &["only over TLS"]);
    assert_refused(&project(&["t: { postgres: $URL }".into()], &RULE), "", &["but no table"]);
    assert_refused(&at("postgres", "$URL", "t, sheet: a"), "", &["is for files"]);
}

#[verdict::test]
fn what_is_missing_is_named(v: &Verdict) {
    Server::each(v, "a table, with the nearest name, and a column", |schema| {
        let Server { engine, url, .. } = &schema.table("orders", "b integer", "(1)").server;
        assert_refused(&at(engine, url, &format!("{}.orders", schema.name)), "", &["has no column `a`"]);
        let project = at(engine, url, &format!("{}.order", schema.name));
        assert_has(&project.run("check").stderr, &format!("did you mean `{}.orders`", schema.name));
        refusal(&project, "") == "database:no-table"
    });
}

#[verdict::test]
fn a_wrong_password_or_a_missing_grant_is_denied(v: &Verdict) {
    Server::one(v, "postgres", "and so are rows that a policy hides", |schema| {
        let (name, url) = (&schema.name, &schema.table("t", "a integer", "(1)").server.url);
        let denied = |url: &str| refusal(&at("postgres", url, &format!("{name}.t")), "");
        let mut codes =
            vec![denied(&url.replace("for-tests", "wrong")), denied(&url.replace(":for-tests", ""))];
        let steps = [
            format!("CREATE ROLE {name} LOGIN PASSWORD 'for-tests'"),
            format!("GRANT USAGE ON SCHEMA {name} TO {name}"),
            format!("GRANT SELECT ON {name}.t TO {name}; ALTER TABLE {name}.t ENABLE ROW LEVEL SECURITY"),
        ];
        for step in steps {
            schema.server.run(&step);
            codes.push(denied(&url.replace("//gnd:", &format!("//{name}:"))));
        }
        schema.server.run(&format!("DROP OWNED BY {name}; DROP ROLE {name}"));
        codes == ["database:denied"; 5]
    });
    Server::one(v, "trino", "a user without privileges is", |schema| {
        let url = schema.table("t", "a integer", "(1)").server.url.replace("//gnd@", "//stranger@");
        refusal(&at("trino", &url, &format!("{}.t", schema.name)), "") == "database:denied"
    });
}

#[verdict::test]
fn a_query_that_takes_too_long_is_cancelled(v: &Verdict) {
    Server::each(v, "the server stops it", |schema| {
        let (Server { engine, url, .. }, name) = (&schema.server, &schema.name);
        let (slow, running) = match schema.server.is_trino() {
            true => (
                "SELECT orderkey AS a FROM tpch.sf100000.orders",
                "system.runtime.queries WHERE state NOT IN ('FAILED', 'FINISHED')",
            ),
            false => ("SELECT 1 AS a FROM pg_sleep(600)", "pg_stat_activity WHERE state = 'active'"),
        };
        schema.server.run(&format!("CREATE VIEW {name}.t AS {slow}"));
        assert_refused(
            &at(engine, url, &format!("{name}.t")),
            "--query-timeout 3",
            &["database:timeout", "--query-timeout"],
        );
        let is_over = |_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            schema.server.run(&format!("SELECT count(*) FROM {running} AND query LIKE '%FILTER%\"{name}\"%' AND query NOT LIKE '%LIKE%'")) == ["0"]
        };
        (0..100).any(is_over)
    });
}

/// Passes each connection on to `server`, and cuts it after so many bytes of answers.
fn cutting_proxy(server: String, bytes: u64) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let relay = move |mut client: TcpStream| {
        let mut server = TcpStream::connect(&server).unwrap();
        let (mut asked, mut to_server) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut asked, &mut to_server));
        _ = std::io::copy(&mut (&mut server).take(bytes), &mut client).and_then(|_| client.flush());
        [client, server].iter().for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    };
    std::thread::spawn(move || {
        listener.incoming().flatten().take(2).for_each(|client| {
            _ = std::thread::spawn({
                let relay = relay.clone();
                move || relay(client)
            })
        })
    });
    port
}

#[verdict::test]
fn a_result_that_stops_half_way_gives_no_verdict(v: &Verdict) {
    Server::one(v, "postgres", "whether its server process is killed or the line is cut", |schema| {
        let (name, url) = (&schema.name, &schema.server.url);
        let dying = "CASE WHEN a = 90000 AND current_query() NOT LIKE '%count%' THEN pg_terminate_backend(pg_backend_pid()) END";
        schema.server.run(&format!("CREATE VIEW {name}.t AS SELECT a FROM generate_series(1, 100000) a"));
        schema
            .server
            .run(&format!("CREATE VIEW {name}.dying AS SELECT a FROM {name}.t WHERE {dying} IS NULL"));
        let host = url.split(['@', '/']).nth(3).unwrap();
        let cut = url.replace(host, &format!("127.0.0.1:{}", cutting_proxy(host.into(), 500_000)));
        assert_refused(&at("postgres", &cut, &format!("{name}.t")), "", &["the connection was lost"]);
        refusal(&at("postgres", url, &format!("{name}.dying")), "") == "database:connection"
    });
}

#[verdict::test]
fn a_table_that_is_being_reloaded_is_seen_whole(v: &Verdict) {
    Server::one(
        v,
        "postgres",
        "the check waits for it, also through a view or with grants on columns",
        |schema| {
            let server = &schema.table("t", "a integer, b integer", "(1, 1)").server;
            let name = &schema.name;
            server.run(&format!(
                "CREATE USER {name} PASSWORD 'for-tests'; GRANT USAGE ON SCHEMA {name} TO {name}; \
            GRANT SELECT (a) ON {name}.t TO {name}; \
            CREATE VIEW {name}.v AS SELECT a FROM {name}.t; ALTER VIEW {name}.v OWNER TO {name}"
            ));
            let waiting = format!("SELECT 1 FROM pg_locks WHERE relation = '{name}.t'::regclass AND");
            let reload = format!(
                "BEGIN; TRUNCATE {name}.t; INSERT INTO {name}.t VALUES (1), (2); DO $$ BEGIN FOR i IN 1..600 LOOP \
            EXIT WHEN EXISTS ({waiting} NOT granted); PERFORM pg_sleep(0.1); END LOOP; END $$; COMMIT"
            );
            let limited = server.url.replace("//gnd:", &format!("//{name}:"));
            let runs = [(&server.url, "t"), (&server.url, "v"), (&limited, "t")].map(|(url, table)| {
                std::thread::scope(|threads| {
                    threads.spawn(|| server.run(&reload));
                    let is_locked =
                        |_| !server.run(&format!("{waiting} mode = 'AccessExclusiveLock'")).is_empty();
                    assert!((0..600).any(is_locked));
                    at("postgres", url, &format!("postgres.{name}.{table}")).run("check")
                })
            });
            server.run(&format!("DROP OWNED BY {name}; DROP ROLE {name}"));
            runs.map(|run| run.stdout.contains("but 2 do not")) == [true; 3]
        },
    );
}
