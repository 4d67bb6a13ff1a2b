//! One read-only, repeatable-read transaction.

use std::error::Error as _;
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use gnd_core::words::quoted;
use gnd_sources::Flaw;
use tokio::runtime::Runtime;
use tokio::time::timeout;
use tokio_postgres::config::{ChannelBinding, SslMode, TargetSessionAttrs};
use tokio_postgres::{Client, Config, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::interrupt::Running;
use super::postgres_settings::Settings;
use super::tls::{Verifier, certificates};
use super::{Connection, Receiver, bad_address, collected, names, no_table, timed_out, variable};
use crate::column::Described;
use crate::dialect::{Postgres, identifier, literal};

const CONNECT_SECONDS: u64 = 15;
const CANCEL_WAIT: Duration = Duration::from_secs(3);
/// Cells are read from their text, so its form is fixed. With `row_security` off, a policy that would hide rows is an
/// error. Compiling a query of many counts can take far longer than running it.
const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; \
    SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 1; SET LOCAL bytea_output = 'hex'; \
    SET LOCAL row_security = off; SET LOCAL jit = off";
const IS_READABLE: &str = "c.relkind IN ('r', 'p', 'v', 'm', 'f')";

pub(super) struct Session {
    shown: String,
    client: Client,
    runtime: Runtime,
    tls: MakeRustlsConnect,
    timeout: Duration,
    is_unicode: bool,
    /// The statement that sets it, if the address has one.
    search_path: String,
    /// Until the transaction begins, the tables that it must lock.
    unlocked: Option<Vec<String>>,
}

fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

fn failure(error: &tokio_postgres::Error, doing: &str) -> Flaw {
    let Some(said) = error.as_db_error() else {
        let cause = error.source().map_or(error.to_string(), ToString::to_string);
        return match &cause[..] {
            "password missing" => Flaw::new(
                "database:denied",
                "the server asks for a password",
                "set PGPASSWORD, or put it in ~/.pgpass",
            ),
            _ if cause.contains("read only") || cause.contains("allow writes") => {
                Flaw::new("database:connection", format!("{doing}: {cause}"), "check `target_session_attrs`")
            }
            _ if cause.contains("certificate") => Flaw::new(
                "database:connection",
                format!("{doing}: {cause}"),
                "check the host's name, and name its authority's certificate in `sslrootcert`",
            ),
            _ => Flaw::new(
                "database:connection",
                format!("{doing}: {cause}"),
                "check the address, and that the server is up",
            ),
        };
    };
    let (message, code) = (said.message(), said.code().code());
    let (code, help) = match code {
        "42501" if message.contains("row-level security") => (
            "database:denied",
            "a verdict on some of the rows would mislead; give the user BYPASSRLS, or check a view",
        ),
        "42501" => ("database:denied", "grant the user USAGE on the schema, and SELECT on the table"),
        "57014" | "55P03" | "25P03" | "25P04" => (
            "database:timeout",
            "raise the server's time-out for this user, or see whether the table is locked",
        ),
        "3D000" => ("database:address", "check the name of the database"),
        _ if code.starts_with("28") => ("database:denied", "check the user, the password and `sslmode`"),
        _ if code.starts_with("08") || code.starts_with("57P") || code == "53300" => {
            return Flaw::new(
                "database:connection",
                format!("{doing}: {message}"),
                "run it again when the server is up",
            );
        }
        _ => ("database:query", "`gnd sql` shows the queries"),
    };
    Flaw::new(code, format!("the server says: {message}"), help)
}

fn choice<T: Copy>(settings: &Settings, name: &str, choices: &[(&str, T)]) -> Result<T, Flaw> {
    let given = settings.get(name).unwrap_or(choices[0].0);
    choices.iter().find(|choice| choice.0 == given).map(|choice| choice.1).ok_or_else(|| {
        let known: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        bad_address(
            format!("`{name}` cannot be {}", quoted(given)),
            format!("write one of {}", known.join(", ")),
        )
    })
}

fn config(settings: &Settings) -> Result<Config, Flaw> {
    let user =
        settings.get("user").map(Into::into).or_else(|| variable("USER")).or_else(|| variable("USERNAME"));
    let (mut config, ports) = (Config::new(), settings.list("port"));
    config
        .application_name(settings.get("application_name").unwrap_or("gnd"))
        .keepalives_idle(Duration::from_secs(30));
    user.iter().for_each(|user| _ = config.user(user));
    settings
        .password(user.as_deref().unwrap_or_default())
        .into_iter()
        .for_each(|password| _ = config.password(password));
    settings.get("dbname").into_iter().for_each(|name| _ = config.dbname(name));
    settings.get("options").into_iter().for_each(|options| _ = config.options(options));
    ports.iter().for_each(|port| _ = config.port(port.parse().unwrap_or(5432)));
    for address in settings.list("hostaddr") {
        config.hostaddr(
            address
                .parse()
                .map_err(|_| bad_address("`hostaddr` is no IP address", "give a name as `host`"))?,
        );
    }
    let has_a_socket = |folder: &&str| {
        Path::new(folder).join(format!(".s.PGSQL.{}", ports.first().unwrap_or(&"5432"))).exists()
    };
    let usual = ["/var/run/postgresql", "/tmp"].into_iter().find(has_a_socket).unwrap_or("localhost");
    settings
        .get("host")
        .or(settings.get("hostaddr"))
        .unwrap_or(usual)
        .split(',')
        .for_each(|host| _ = config.host(host));
    let (any, writer, reader) =
        (TargetSessionAttrs::Any, TargetSessionAttrs::ReadWrite, TargetSessionAttrs::ReadOnly);
    let roles = [
        ("any", any),
        ("prefer-standby", any),
        ("read-write", writer),
        ("primary", writer),
        ("read-only", reader),
        ("standby", reader),
    ];
    let bindings = [
        ("prefer", ChannelBinding::Prefer),
        ("disable", ChannelBinding::Disable),
        ("require", ChannelBinding::Require),
    ];
    config.target_session_attrs(choice(settings, "target_session_attrs", &roles)?).channel_binding(choice(
        settings,
        "channel_binding",
        &bindings,
    )?);
    Ok(config)
}

fn tls(settings: &Settings, config: &mut Config) -> Result<MakeRustlsConnect, Flaw> {
    let modes =
        ["prefer", "allow", "disable", "require", "verify-ca", "verify-full"].map(|mode| (mode, mode));
    let roots = settings.file("sslrootcert", ".postgresql/root.crt");
    let is_system = roots.as_deref() == Some(Path::new("system"));
    let mode = if is_system { "verify-full" } else { choice(settings, "sslmode", &modes)? };
    let is_local =
        config.get_hosts().iter().all(|host| !matches!(host, tokio_postgres::config::Host::Tcp(_)));
    config.ssl_mode(match mode {
        _ if is_local || mode == "disable" => SslMode::Disable,
        "prefer" | "allow" => SslMode::Prefer,
        _ => SslMode::Require,
    });
    let verifies = mode.starts_with("verify") || mode == "require" && roots.is_some();
    let trusted = verifies.then(|| certificates(roots.as_deref())).transpose()?;
    // Anyone can get a certificate from an authority that the system trusts, so there the name must count.
    let verifier = Verifier { trusted, checks_the_name: mode == "verify-full" || roots.is_none() };
    if settings.get("sslcert").is_some() && settings.file("sslkey", ".postgresql/postgresql.key").is_none() {
        return Err(bad_address("there is an `sslcert`, but no key for it", "name one in `sslkey`"));
    }
    let own = settings
        .file("sslcert", ".postgresql/postgresql.crt")
        .zip(settings.file("sslkey", ".postgresql/postgresql.key"));
    verifier
        .into_config(own.as_ref().map(|(certificate, key)| (&**certificate, &**key)))
        .map(MakeRustlsConnect::new)
}

impl Session {
    pub(super) fn open(settings: &Settings, query_timeout: Duration) -> Result<Self, Flaw> {
        let mut config = config(settings)?;
        let tls = tls(settings, &mut config)?;
        let seconds = settings.get("connect_timeout").map(str::parse::<u64>).transpose();
        let seconds = seconds
            .map_err(|_| bad_address("`connect_timeout` is no whole number", "write it in seconds"))?;
        let seconds = seconds.filter(|&it| it > 0).unwrap_or(CONNECT_SECONDS);
        let wait = Duration::from_secs(seconds).min(query_timeout);
        let hosts = config.connect_timeout(wait).get_hosts().len() as u32;
        let runtime = runtime().map_err(|error| {
            Flaw::new("database:connection", format!("cannot connect: {error}"), "allow more open files")
        })?;
        let connected = runtime
            .block_on(async { timeout(wait * hosts, config.connect(tls.clone())).await })
            .map_err(|_| {
                Flaw::new(
                    "database:timeout",
                    format!("the server did not answer in {} s", wait.as_secs()),
                    "check the address, or raise `connect_timeout`",
                )
            })?;
        let (client, connection) = connected.map_err(|error| failure(&error, "cannot connect"))?;
        let is_unicode = connection.parameter("server_encoding") == Some("UTF8");
        let escapes = connection.parameter("standard_conforming_strings") != Some("on");
        runtime.spawn(connection);
        let schemas = settings.list("search_path").into_iter().map(identifier).collect::<Vec<_>>().join(", ");
        let search_path =
            if schemas.is_empty() { schemas } else { format!("SET LOCAL search_path = {schemas}; ") };
        let (shown, timeout, unlocked) = (settings.shown(), query_timeout, Some(Vec::new()));
        let session = Self { shown, client, runtime, tls, timeout, is_unicode, search_path, unlocked };
        escapes.then(|| session.catalogue("SET standard_conforming_strings = on")).transpose()?;
        Ok(session)
    }

    /// Does not begin the transaction.
    fn catalogue(&self, sql: &str) -> Result<Vec<Vec<String>>, Flaw> {
        collected(|each| self.send(&format!("{}{sql}", self.search_path), each))
    }

    /// A table that is truncated after the transaction's first query looks empty to it, so each is locked before that.
    /// The lock is the one that any `SELECT` takes.
    fn begin(&mut self) -> Result<(), Flaw> {
        let Some(tables) = self.unlocked.take() else { return Ok(()) };
        let locks: String =
            tables.iter().map(|table| format!("; LOCK {table} IN ACCESS SHARE MODE")).collect();
        self.send(&format!("{BEGIN}; {}{locks}", self.search_path), &mut |_| Ok(()))
    }

    fn send(&self, sql: &str, each: Receiver<'_>) -> Result<(), Flaw> {
        let (token, tls) = (self.client.cancel_token(), self.tls.clone());
        let running = Running::new(move || {
            _ = runtime().map(|it| it.block_on(async { timeout(CANCEL_WAIT, token.cancel_query(tls)).await }))
        });
        let lost = |error| failure(&error, "the connection was lost");
        let read = async {
            let mut messages = pin!(self.client.simple_query_raw(sql).await.map_err(lost)?);
            while let Some(message) = messages.next().await {
                if let SimpleQueryMessage::Row(row) = message.map_err(lost)? {
                    each(
                        &(0..row.len())
                            .map(|at| row.try_get(at))
                            .collect::<Result<Vec<_>, _>>()
                            .map_err(lost)?,
                    )?;
                }
            }
            Ok(())
        };
        let read: Result<(), Flaw> = self
            .runtime
            .block_on(async { timeout(self.timeout, read).await })
            .map_err(|_| timed_out(self.timeout))?;
        read.map(|()| running.ended())
    }

    /// Its OID, its schema, its name and whether the user may lock it. As in SQL, a name without quotes is also tried in lower case.
    fn find(&self, table: &str) -> Result<Option<[String; 4]>, Flaw> {
        let mut parts = names::parts(table);
        if parts.len() == 3 && self.catalogue("SELECT current_database()")? == [[parts[0].0.clone()]] {
            parts.remove(0);
        }
        let exact: Vec<String> = parts.iter().map(|part| part.0.clone()).collect();
        let folded = parts
            .iter()
            .map(|(part, is_quoted)| if *is_quoted { part.clone() } else { part.to_ascii_lowercase() })
            .collect();
        let is_possible = |parts: &Vec<String>| {
            parts.len() <= 2 && parts.iter().all(|part| !part.is_empty() && !part.contains('\0'))
        };
        let spellings = [exact, folded, vec![table.into()]].into_iter().filter(is_possible);
        let tried: String =
            spellings.map(|parts| format!("to_regclass({}), ", literal(&names::in_sql(&parts)))).collect();
        let found = self.catalogue(&format!(
            "SELECT c.oid, n.nspname, c.relname, c.relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT') \
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace \
            WHERE c.oid = CAST(coalesce({tried}NULL) AS oid) AND {IS_READABLE}"
        ))?;
        Ok(found.into_iter().next().and_then(|row| row.try_into().ok()))
    }
}

impl Connection for Session {
    fn shown(&self) -> &str {
        &self.shown
    }

    fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), Flaw> {
        self.begin().and_then(|()| self.send(sql, each))
    }

    fn describe(&mut self, table: &str) -> Result<Described, Flaw> {
        let Some([oid, schema, name, may_lock]) = self.find(table)? else {
            let known = self.tables(None)?;
            let bare =
                known.iter().filter(|_| !table.contains('.')).filter_map(|name| name.strip_prefix("public."));
            return Err(no_table(
                table,
                &bare.map(Into::into).chain(known.iter().cloned()).collect::<Vec<_>>(),
            ));
        };
        // A domain is of the type that it rests on.
        let rows = self.catalogue(&format!(
            "WITH RECURSIVE a AS (SELECT attnum, attname, atttypid, atttypmod, attcollation FROM pg_attribute \
            WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped \
            UNION ALL SELECT attnum, attname, typbasetype, typtypmod, attcollation FROM a JOIN pg_type t ON t.oid = atttypid WHERE typtype = 'd') \
            SELECT attname, CASE WHEN typnamespace = 11 THEN typname END, atttypmod, attcollation NOT IN (0, 100) \
            FROM a JOIN pg_type t ON t.oid = atttypid WHERE typtype <> 'd' ORDER BY attnum",
            literal(&oid)
        ))?;
        let column = |[name, type_name, modifier, has_own_collation]: [String; 4]| {
            Postgres::column(&name, &type_name, modifier.parse().unwrap_or(-1), has_own_collation == "t")
        };
        let columns = rows.into_iter().filter_map(|row| row.try_into().ok()).map(column).collect();
        let name = names::in_sql(&[schema, name]);
        self.unlocked.iter_mut().filter(|_| may_lock == "t").for_each(|tables| tables.push(name.clone()));
        Ok(Described { dialect: &Postgres, name, columns, is_unicode: self.is_unicode })
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>, Flaw> {
        let within = schema.map_or("n.nspname !~ '^(pg_|information_schema$)'".into(), |schema| {
            format!("n.nspname = {}", literal(schema))
        });
        let rows = self.catalogue(&format!(
            "SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE {within} AND {IS_READABLE} \
            AND NOT c.relispartition AND (c.relkind <> 'm' OR c.relispopulated) AND NOT row_security_active(c.oid) \
            AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') ORDER BY 1, 2"
        ))?;
        Ok(rows.iter().map(|parts| names::written(parts)).collect())
    }
}
