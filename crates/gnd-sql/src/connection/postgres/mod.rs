//! A session of PostgreSQL.

mod connect;
mod encryption;
mod failure;
mod hosts;
mod passfile;
mod settings;
mod socket;
mod transaction;

use std::any::Any;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use gnd_core::ErrorCode;
use gnd_facts::{DeclaredKeys, SourceError};
use gnd_interrupt::Cleanup;
use tokio::runtime::Runtime;
use tokio::time::timeout;
use tokio_postgres::types::Kind;
use tokio_postgres::{Client, SimpleQueryMessage};

use self::connect::{Connected, Route, connect};
use self::failure::failure;
use self::settings::PgAddress;
use self::transaction::PgRelation;
use super::{
    Address, Connection, Endpoint, Receiver, collected, names, no_table, not_sent, timed_out, variable,
};
use crate::column::DbColumn;
use crate::dialect::{Described, Dialect, Postgres, identifier, literal};

const CANCEL_WAIT: Duration = Duration::from_secs(3);
const IS_READABLE: &str = "c.relkind IN ('r', 'p', 'v', 'm', 'f')";
const PROPERTIES: &str = "SELECT current_setting('server_encoding') = 'UTF8', \
    current_setting('standard_conforming_strings') = 'on', CAST(current_setting('extra_float_digits') AS integer) < 1";

pub(super) struct Session {
    shown: String,
    client: Client,
    runtime: Runtime,
    route: Route,
    timeout: Duration,
    is_unicode: bool,
    dialect: &'static Postgres,
    /// The statements that set what the address and the environment ask for.
    preamble: String,
    /// Until the transaction begins, what it must lock.
    unlocked: Option<Vec<PgRelation>>,
}

fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// It goes with each transaction, since a pooler may give the next one another session.
fn preamble(settings: &PgAddress) -> String {
    let schemas = settings.list("search_path").into_iter().map(identifier).collect::<Vec<_>>().join(", ");
    let of_libpq = |name| variable(name).filter(|value| !value.eq_ignore_ascii_case("default"));
    let values = [
        ("search_path", Some(schemas).filter(|schemas| !schemas.is_empty())),
        ("TimeZone", of_libpq("PGTZ").as_deref().map(literal)),
        ("DateStyle", of_libpq("PGDATESTYLE").as_deref().map(literal)),
    ];
    values.into_iter().filter_map(|(name, value)| Some(format!("SET LOCAL {name} = {}; ", value?))).collect()
}

impl Session {
    pub(super) fn open(settings: &PgAddress, timeout: Duration) -> Result<Self, SourceError> {
        let failure = |cause| SourceError::new(ErrorCode::DatabaseConnection, cause, "allow more open files");
        let runtime = runtime().map_err(|error| failure(format!("cannot connect: {error}")))?;
        let Connected { client, route } = runtime.block_on(connect(settings, timeout))?;
        let mut session = Self {
            shown: settings.shown(),
            client,
            runtime,
            route,
            timeout,
            is_unicode: false,
            dialect: &Postgres { rounds_floats: false },
            preamble: preamble(settings),
            unlocked: Some(Vec::new()),
        };
        let answers = session.catalogue(PROPERTIES)?.concat();
        let answers: [String; 3] = answers.try_into().map_err(|_| not_sent("settings"))?;
        let [is_unicode, has_standard_strings, rounds_floats] = answers.map(|answer| answer == "t");
        session.is_unicode = is_unicode;
        if rounds_floats {
            session.dialect = &Postgres { rounds_floats: true };
        }
        if !has_standard_strings {
            session.catalogue("SET standard_conforming_strings = on")?;
        }
        Ok(session)
    }

    /// Does not begin the transaction.
    fn catalogue(&self, sql: &str) -> Result<Vec<Vec<String>>, SourceError> {
        collected(|each| self.send(&format!("{}{sql}", self.preamble), each))
    }

    fn send(&self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError> {
        let request = self.route.clone().cancel(self.client.cancel_token());
        let cancel = Cleanup::new(move || {
            _ = runtime().map(|it| it.block_on(async { timeout(CANCEL_WAIT, request).await }))
        });
        let was_refused = std::cell::Cell::new(false);
        let lost = |error: tokio_postgres::Error| {
            was_refused.set(error.as_db_error().is_some());
            failure(&error, "the connection was lost")
        };
        let read = async {
            let mut messages = pin!(self.client.simple_query_raw(sql).await.map_err(lost)?);
            while let Some(message) = messages.next().await {
                if let SimpleQueryMessage::Row(row) = message.map_err(lost)? {
                    let cells = (0..row.len()).map(|at| row.try_get(at));
                    each(&cells.collect::<Result<Vec<_>, _>>().map_err(lost)?)?;
                }
            }
            Ok(())
        };
        let timed = self.runtime.block_on(async { timeout(self.timeout, read).await });
        let read: Result<(), SourceError> = timed.map_err(|_| timed_out(self.timeout))?;
        // A query that the server has refused is over, and a request to cancel it could meet the next.
        if read.is_ok() || was_refused.get() {
            cancel.dismiss();
        }
        read
    }

    /// Its OID, its schema, its name and whether the user may lock it. As in SQL, a name without quotes is also tried in lower case.
    fn find(&self, table: &str) -> Result<Option<[String; 4]>, SourceError> {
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
            "SELECT c.oid, n.nspname, c.relname, c.relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'SELECT') \
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace \
            WHERE c.oid = CAST(coalesce({tried}NULL) AS oid) AND {IS_READABLE}"
        ))?;
        Ok(found.into_iter().next().and_then(|row| row.try_into().ok()))
    }
}

pub(super) fn endpoint(address: &Address<'_>) -> Result<Box<dyn Endpoint>, SourceError> {
    Ok(Box::new(PgAddress::new(address.text, &variable)?))
}

impl Endpoint for PgAddress {
    fn shown(&self) -> String {
        self.shown()
    }

    fn is(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn connect(&self, timeout: Duration) -> Result<Box<dyn Connection>, SourceError> {
        Ok(Box::new(Session::open(self, timeout)?))
    }
}

impl Connection for Session {
    fn shown(&self) -> &str {
        &self.shown
    }

    fn dialect(&self) -> &'static dyn Dialect {
        self.dialect
    }

    fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError> {
        if let Some(relations) = self.unlocked.take() {
            self.begin(&relations)?;
        }
        self.send(sql, each)
    }

    fn start_afresh(&mut self) -> Result<(), SourceError> {
        match self.unlocked.replace(Vec::new()) {
            None => self.send("ROLLBACK", &mut |_| Ok(())),
            Some(_) => Ok(()),
        }
    }

    fn describe(&mut self, table: &str) -> Result<Described, SourceError> {
        let Some([oid, schema, name, may_lock]) = self.find(table)? else {
            let known = self.tables(None)?;
            let bare =
                known.iter().filter(|_| !table.contains('.')).filter_map(|name| name.strip_prefix("public."));
            let candidates = bare.map(Into::into).chain(known.iter().cloned()).collect::<Vec<_>>();
            return Err(no_table(table, &candidates));
        };
        // A domain is of the type that it rests on.
        let rows = self.catalogue(&format!(
            "WITH RECURSIVE a AS (SELECT attnum, attname, atttypid, atttypmod, attcollation FROM pg_attribute \
            WHERE attrelid = {0} AND attnum > 0 AND NOT attisdropped \
            UNION ALL SELECT attnum, attname, typbasetype, typtypmod, attcollation FROM a JOIN pg_type t ON t.oid = atttypid WHERE typtype = 'd') \
            SELECT attname, CASE WHEN typnamespace = 11 THEN typname END, atttypmod, attcollation NOT IN (0, 100), \
            (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid), \
            has_column_privilege(CAST({0} AS oid), attnum, 'SELECT'), typcategory \
            FROM a JOIN pg_type t ON t.oid = atttypid WHERE typtype <> 'd' ORDER BY attnum",
            literal(&oid)
        ))?;
        let column = |[name, type_name, modifier, is_collated, labels, is_readable, category]: [String;
                          7]| {
            let typed = Postgres::column(
                &name,
                &type_name,
                modifier.parse().unwrap_or(-1),
                is_collated == "t",
                &category,
            );
            DbColumn { labels: serde_json::from_str(&labels).ok(), is_readable: is_readable == "t", ..typed }
        };
        let columns = rows.into_iter().filter_map(|row| row.try_into().ok()).map(column).collect();
        let name = names::in_sql(&[schema, name]);
        if let Some(relations) = &mut self.unlocked {
            relations.push(PgRelation { name: name.clone(), is_lockable: may_lock == "t" });
        }
        Ok(Described { is_unicode: self.is_unicode, ..Described::new(self.dialect, &name, columns) })
    }

    fn describe_query(&mut self, relation: &str) -> Result<Described, SourceError> {
        let [begin, end] = if self.unlocked.is_some() {
            ["BEGIN READ ONLY", "ROLLBACK"]
        } else {
            ["SAVEPOINT gnd", "ROLLBACK TO gnd"]
        };
        self.send(&format!("{begin}; {}", self.preamble), &mut |_| Ok(()))?;
        let sql = format!("SELECT * FROM {relation} AS t");
        let prepared =
            self.runtime.block_on(async { timeout(self.timeout, self.client.prepare(&sql)).await });
        let column = |column: &tokio_postgres::Column| {
            let (category, labels) = match column.type_().kind() {
                Kind::Enum(labels) => ("E", Some(labels.clone())),
                Kind::Array(_) => ("A", None),
                Kind::Composite(_) => ("C", None),
                _ => (if ["citext", "name"].contains(&column.type_().name()) { "S" } else { "" }, None),
            };
            let type_name = if column.type_().schema() == "pg_catalog" { column.type_().name() } else { "" };
            // The collation of a result is not sent.
            DbColumn {
                labels,
                ..Postgres::column(column.name(), type_name, column.type_modifier(), true, category)
            }
        };
        let columns = prepared
            .map_err(|_| timed_out(self.timeout))?
            .map(|statement| statement.columns().iter().map(column).collect());
        let ended = self.send(end, &mut |_| Ok(()));
        let columns = columns.map_err(|error| failure(&error, "the connection was lost"))?;
        if let Some(relations) = &mut self.unlocked {
            relations.push(PgRelation { name: relation.into(), is_lockable: false });
        }
        ended.map(|()| Described {
            is_unicode: self.is_unicode,
            ..Described::new(self.dialect, relation, columns)
        })
    }

    fn keys(&mut self, table: &str) -> Result<DeclaredKeys, SourceError> {
        let names = |table, numbers| {
            format!(
                "(SELECT json_agg(attname ORDER BY array_position({numbers}, attnum)) FROM pg_attribute WHERE attrelid = {table} AND attnum = ANY({numbers}))"
            )
        };
        let rows = self.catalogue(&format!(
            "SELECT nspname, relname, {}, {} FROM pg_constraint LEFT JOIN pg_class c ON c.oid = confrelid LEFT JOIN pg_namespace n ON n.oid = relnamespace \
             WHERE conrelid = CAST({} AS regclass) AND contype IN ('p', 'u', 'f') AND conparentid = 0 ORDER BY contype, conname",
            names("conrelid", "conkey"), names("confrelid", "confkey"), literal(table)
        ))?;
        Ok(super::declared_keys(rows))
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>, SourceError> {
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
