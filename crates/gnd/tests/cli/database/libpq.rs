//! gnd connects where `psql` does, and to the same server, unless that would give a secret away.

use std::process::Command;

use verdict::Verdict;

use super::project;
use super::server::Server;

/// The port of the server that was reached, or the refusal.
type Reached = Result<u16, String>;

struct Cluster<'a> {
    home: &'a str,
    primary: u16,
    standby: u16,
}

impl<'a> Cluster<'a> {
    fn of(server: &'a Server) -> Self {
        let primary = server.url.split([':', '/']).nth(5).unwrap().parse().unwrap();
        Self { home: &server.home, primary, standby: primary + 1 }
    }

    /// What gnd and `psql` reach. `passwords` is the text of the password file.
    fn both(&self, address: &str, variables: &[(&str, &str)], passwords: &str) -> [Reached; 2] {
        let facts = format!("t: {{ postgres: \"{address}\", table: pg_catalog.pg_settings }}");
        let project = project(&[facts], &["r: { in: t, where: name = 'port', check: setting = 'none' }"]);
        let project = project.with("passwords", passwords);
        #[cfg(unix)]
        std::fs::set_permissions(
            project.path().join("passwords"),
            std::os::unix::fs::PermissionsExt::from_mode(0o600),
        )
        .unwrap();
        let mut psql = Command::new("psql");
        psql.args([address, "-XwAtc", "SHOW port"]).current_dir(project.path());
        [project.command("check"), psql].map(|mut command| {
            command
                .envs([("PGUSER", "gnd"), ("PGDATABASE", "postgres"), ("PGPASSFILE", "passwords")])
                .env("PGPORT", self.primary.to_string())
                .envs(variables.iter().copied());
            let output = command.output().unwrap();
            let stdout = String::from_utf8_lossy(&output.stdout);
            let port =
                [self.primary, self.standby].into_iter().find(|port| stdout.contains(&port.to_string()));
            port.ok_or(String::from_utf8_lossy(&output.stderr).into())
        })
    }

    fn with_the_password(&self, address: &str) -> [Reached; 2] {
        self.both(address, &[("PGPASSWORD", "for-tests")], "")
    }

    fn root(&self) -> String {
        format!("sslrootcert={}/root.crt", self.home)
    }
}

/// Whether both reach that port, or both are refused and gnd says that.
#[track_caller]
fn agree([gnd, psql]: [Reached; 2], expected: Result<u16, &str>) -> bool {
    assert_eq!(psql.as_ref().ok(), expected.as_ref().ok(), "psql: {psql:?}");
    match (&gnd, expected) {
        (Err(refusal), Err(cause)) => assert!(refusal.contains(cause), "{refusal}"),
        _ => assert_eq!(gnd, expected.map_err(Into::into)),
    }
    gnd.ok() == psql.ok()
}

fn on_the_cluster(v: &Verdict, claim: &str, holds: impl Fn(&Cluster<'_>) -> bool) {
    Server::one(v, "postgres", claim, |schema| holds(&Cluster::of(&schema.server)));
}

#[verdict::test]
fn ssl_true_never_weakens_a_mode(v: &Verdict) {
    on_the_cluster(v, "in the address or in the environment", |cluster| {
        let password = ("PGPASSWORD", "for-tests");
        let untrusted = [
            cluster.with_the_password("postgres://localhost?sslmode=verify-full&ssl=true"),
            cluster.with_the_password("postgres://localhost?ssl=true&sslmode=verify-full"),
            cluster.both("postgres://localhost?ssl=true", &[password, ("PGSSLMODE", "verify-full")], ""),
        ];
        assert_eq!(untrusted.map(|[gnd, _]| gnd.is_err_and(|it| it.contains("certificate"))), [true; 3]);
        agree(cluster.with_the_password("postgres://without_tls@localhost?ssl=true"), Err("pg_hba.conf"))
    });
}

#[verdict::test]
fn prefer_and_allow_try_both_ways(v: &Verdict) {
    on_the_cluster(v, "and check an authority that is named", |cluster| {
        let other = format!("sslrootcert={}/self-signed.crt", cluster.home);
        // psql goes on without TLS here, so that the check decides nothing.
        let [gnd, _] = cluster.with_the_password(&format!("host=localhost {other}"));
        assert!(gnd.unwrap_err().contains("certificate"));
        let cases = [
            ("user=without_tls".into(), Ok(cluster.primary)),
            ("user=without_tls password=wrong".into(), Err("and without TLS, the server says: password")),
            ("user=with_tls sslmode=allow".into(), Ok(cluster.primary)),
            ("user=with_tls sslmode=disable".into(), Err("pg_hba.conf")),
            (format!("user=with_tls {}", cluster.root()), Ok(cluster.primary)),
            (format!("user=with_tls {other}"), Err("certificate")),
            (format!("user=with_tls sslmode=allow {other}"), Err("certificate")),
        ];
        cases.map(|(more, expected)| {
            agree(cluster.with_the_password(&format!("host=localhost {more}")), expected)
        }) == [true; 7]
    });
}

/// A connection to 0.0.0.0 reaches the tests' own server, by an address that is not loopback.
#[cfg(target_os = "linux")]
#[verdict::test]
fn a_password_in_clear_needs_tls(v: &Verdict) {
    on_the_cluster(v, "unless the server is on loopback, or the mode asks for none", |cluster| {
        let reached = |address| cluster.with_the_password(address)[0].clone();
        let refusal = reached("host=0.0.0.0 user=in_clear_without_tls").unwrap_err();
        assert!(refusal.contains("password in clear") && refusal.contains("sslmode=disable"), "{refusal}");
        let allowed = [
            "host=0.0.0.0 user=in_clear",
            "host=0.0.0.0 user=without_tls",
            "host=0.0.0.0 user=in_clear_without_tls sslmode=disable",
            "host=localhost user=in_clear_without_tls",
        ];
        allowed.map(reached) == allowed.map(|_| Ok(cluster.primary))
    });
}

#[verdict::test]
fn each_host_gets_its_own_line_of_the_password_file(v: &Verdict) {
    on_the_cluster(v, "so localhost's password goes to no other", |cluster| {
        let Cluster { home, primary, standby } = *cluster;
        let none = Err("asks for a password");
        let two = format!(
            "host=localhost,127.0.0.1 port={standby},{primary} target_session_attrs=primary sslmode=disable"
        );
        let cases = [
            ("hostaddr=127.0.0.1", "localhost:*".into(), none),
            ("hostaddr=127.0.0.1", "127.0.0.1:*".into(), Ok(primary)),
            ("hostaddr=127.0.0.1 host=db", "db:*".into(), Ok(primary)),
            (&format!("host={home}"), "localhost:*".into(), none),
            (&format!("host={home}"), format!("{home}:*"), Ok(primary)),
            (&two, format!("localhost:{standby}"), none),
            (&two, format!("localhost:{standby}:*:*:for-tests\n127.0.0.1:{primary}"), Ok(primary)),
        ];
        cases.map(|(address, place, expected)| {
            agree(cluster.both(address, &[], &format!("{place}:*:*:for-tests\n")), expected)
        }) == [true; 7]
    });
}

#[verdict::test]
fn a_primary_and_a_standby_are_told_by_recovery(v: &Verdict) {
    on_the_cluster(v, "even where transactions are read-only by default", |cluster| {
        let Cluster { primary, standby, .. } = *cluster;
        let cases = [
            ("primary", [standby, primary], Ok(primary)),
            ("primary", [standby, standby], Err("is a standby")),
            ("standby", [primary, standby], Ok(standby)),
            ("standby", [primary, primary], Err("is no standby")),
            ("prefer-standby", [primary, standby], Ok(standby)),
            ("prefer-standby", [primary, primary], Ok(primary)),
            ("read-only", [primary, standby], Ok(primary)),
            ("read-write", [standby, primary], Err("is read only")),
        ];
        cases.map(|(wanted, [first, second], expected)| {
            let address = format!(
                "host=localhost,localhost port={first},{second} target_session_attrs={wanted} sslmode=disable \
                options=-cdefault_transaction_read_only=on"
            );
            agree(cluster.with_the_password(&address), expected)
        }) == [true; 8]
    });
}

/// No other test uses the standby's TLS, so this one changes its certificate.
#[verdict::test]
fn the_certificates_of_the_manual_are_judged_as_libpq_does(v: &Verdict) {
    Server::one(v, "postgres", "of X.509 version 1, or with a Common Name alone", |schema| {
        let cluster = Cluster::of(&schema.server);
        let Cluster { home, primary, standby } = cluster;
        let url = schema.server.url.replace(&primary.to_string(), &standby.to_string()) + "?sslmode=disable";
        let server = Server { url, ..schema.server.clone() };
        let present = |name: &str, newest: &str| {
            server.run(&format!(
                "ALTER SYSTEM SET ssl_cert_file = '{home}/{name}.crt'; ALTER SYSTEM SET ssl_key_file = '{home}/{name}.key'; \
                ALTER SYSTEM SET ssl_max_protocol_version = 'TLSv{newest}'; SELECT pg_reload_conf()"
            ));
            assert!((0..600).any(|_| server.run("SHOW ssl_cert_file") == [format!("{home}/{name}.crt")]));
        };
        let reach = |more: &str| cluster.with_the_password(&format!("host=localhost port={standby} {more}"));
        let verified = format!("sslmode=verify-full {}", cluster.root());
        let by_address = format!("{verified} host=127.0.0.1");
        let refused = Err("certificate");

        present("direct", "1.2");
        assert!(agree(reach("sslmode=require channel_binding=require"), Ok(standby)));
        assert!(agree(reach(&verified), Ok(standby)));
        assert!(agree(reach(&by_address), refused));
        // OpenSSL holds a Common Name against its issuer's constraints only if it has a dot.
        present("outside", "1.3");
        assert!(reach(&verified)[0].as_ref().is_err_and(|refusal| refusal.contains("NameConstraint")));
        let own = format!("sslmode=verify-full sslrootcert={home}/self-signed.crt");
        let cases = [
            ("self-signed", &own, Ok(standby)),
            ("chained", &verified, Ok(standby)),
            ("address", &by_address, Ok(standby)),
            ("renamed", &verified, refused),
            ("expired", &verified, refused),
            ("by-a-leaf", &verified, refused),
            ("forged", &verified, refused),
        ];
        cases.map(|(name, more, expected)| {
            present(name, "1.3");
            agree(reach(more), expected)
        }) == [true; 7]
    });
    on_the_cluster(v, "a client's too", |cluster| {
        let address = format!(
            "host=localhost user=certified sslcert={0}/client.crt sslkey={0}/client.key",
            cluster.home
        );
        // psql refuses a key that another user owns, as this one may be.
        cluster.both(&address, &[], "")[0] == Ok(cluster.primary)
    });
}
