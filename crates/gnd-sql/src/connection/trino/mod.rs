//! Trino's client protocol: a statement is posted, and its pages are fetched until one names no next.

mod credentials;
mod settings;

use std::any::Any;
use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use gnd_core::ErrorCode;
use gnd_core::words::{quoted, shortened};
use gnd_facts::SourceError;
use gnd_interrupt::Cleanup;
use serde::Deserialize;
use serde_json::value::RawValue;
use ureq::http::{Method, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use self::credentials::Credentials;
use self::settings::{Server, TrinoAddress};
use super::{
    Address, Connection, Endpoint, Receiver, bad_address, json_row, names, no_table, timed_out, tls, variable,
};
use crate::dialect::{Described, Dialect, Trino, identifier, literal};

const CONNECT_WAIT: Duration = Duration::from_secs(15);
const CANCEL_WAIT: Duration = Duration::from_secs(3);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How often a request is tried again: about 20 s for a busy server, and 1.5 s for a broken connection.
const BUSY_RETRIES: u32 = 15;
const BROKEN_RETRIES: u32 = 5;
const MAX_PAGE_BYTES: u64 = 1 << 28;

pub(super) struct TrinoSession {
    shown: String,
    client: Client,
    timeout: Duration,
}

#[derive(Clone)]
struct Client {
    agent: Agent,
    origin: Server,
    credentials: Credentials,
    /// Without one, the server's own applies.
    time_zone: Option<String>,
    /// The catalog and the schema, as far as the address names them. A query finds its tables there.
    path: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultPage<'a> {
    #[serde(rename = "id")]
    _id: String,
    next_uri: Option<String>,
    #[serde(borrow)]
    data: Option<Vec<&'a RawValue>>,
    columns: Option<Vec<ResultColumn>>,
    error: Option<QueryError>,
    stats: Option<Stats>,
}

#[derive(Deserialize)]
struct ResultColumn {
    name: String,
    r#type: String,
}

#[derive(Deserialize)]
struct Stats {
    state: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueryError {
    message: Option<String>,
    error_name: String,
}

impl QueryError {
    fn into_error(self) -> SourceError {
        let (code, help) = match &self.error_name[..] {
            "TABLE_NOT_FOUND" | "SCHEMA_NOT_FOUND" | "CATALOG_NOT_FOUND" => {
                (ErrorCode::DatabaseNoTable, "check the catalog, the schema and the table")
            }
            "COMPILER_ERROR"
            | "QUERY_EXCEEDED_COMPILER_LIMIT"
            | "QUERY_TEXT_TOO_LARGE"
            | "OPTIMIZER_TIMEOUT" => {
                (ErrorCode::DatabaseTooComplex, "check a simpler view, or fewer columns")
            }
            "PERMISSION_DENIED" => (ErrorCode::DatabaseDenied, "grant the user SELECT on the table"),
            "EXCEEDED_TIME_LIMIT" | "EXCEEDED_CPU_LIMIT" => {
                (ErrorCode::DatabaseTimeout, "raise the server's limit for this user")
            }
            "SERVER_SHUTTING_DOWN" | "SERVER_STARTING_UP" | "NO_NODES_AVAILABLE" => {
                (ErrorCode::DatabaseConnection, "run it again when the server is up")
            }
            _ => (ErrorCode::DatabaseQuery, "`gnd sql` shows the queries"),
        };
        let message = shortened(self.message.as_deref().unwrap_or("the query failed"), 500);
        SourceError::new(code, format!("the server says: {message} ({})", self.error_name), help)
    }
}

fn broken(message: String) -> SourceError {
    SourceError::new(ErrorCode::DatabaseConnection, message, "check the address, and that the server is up")
}

fn malformed(error: serde_json::Error) -> SourceError {
    let place = format!("line {}, column {}", error.line(), error.column());
    broken(format!("the answer is not one of Trino's, or is cut short (at its {place})"))
}

impl Client {
    /// The status, the seconds that it asks to be left alone, and the body.
    fn send(
        &self,
        method: &Method,
        path: &str,
        body: &str,
        wait: Duration,
    ) -> Result<(u16, Option<u64>, Vec<u8>), ureq::Error> {
        let request =
            Request::builder().method(method).uri(self.origin.url(path)).header("X-Trino-Source", "gnd");
        let mut request = request.header("X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME");
        if let Some(zone) = &self.time_zone {
            request = request.header("X-Trino-Time-Zone", zone);
        }
        for (name, value) in ["X-Trino-Catalog", "X-Trino-Schema"].into_iter().zip(&self.path) {
            request = request.header(name, value.as_bytes());
        }
        for (name, value) in &self.credentials.headers {
            request = request.header(*name, value.as_slice());
        }
        let mut response = match body {
            "" => self
                .agent
                .run(self.agent.configure_request(request.body(())?).timeout_global(Some(wait)).build()),
            _ => self
                .agent
                .run(self.agent.configure_request(request.body(body)?).timeout_global(Some(wait)).build()),
        }?;
        let pause = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let status = response.status().as_u16();
        Ok((status, pause, response.body_mut().with_config().limit(MAX_PAGE_BYTES).read_to_vec()?))
    }

    /// A page can be asked for again, and a statement that only reads can be posted again.
    fn page(
        &self,
        method: &Method,
        path: &str,
        body: &str,
        (started, timeout): (Instant, Duration),
    ) -> Result<Vec<u8>, SourceError> {
        let left = || timeout.checked_sub(started.elapsed()).ok_or_else(|| timed_out(timeout));
        let doing = if method == Method::POST { "cannot connect" } else { "the connection was lost" };
        let mut tries = 0;
        loop {
            let asked_pause = match self.send(method, path, body, left()?) {
                Ok((200, _, page)) if !page.is_empty() => return Ok(page),
                Ok((200 | 429 | 502..=504, pause, _)) if tries < BUSY_RETRIES => pause,
                Ok((status @ (401 | 403), _, body)) => return Err(self.credentials.refused(status, &body)),
                Ok((status @ 300..=399, ..)) => {
                    return Err(broken(format!(
                        "the server redirects (HTTP {status}), and gnd talks only to the host that is named"
                    )));
                }
                Ok((status, ..)) => return Err(broken(format!("{doing}: the server answers HTTP {status}"))),
                Err(ureq::Error::Timeout(ureq::Timeout::Global)) => return Err(timed_out(timeout)),
                Err(error) if error.to_string().contains("certificate") => {
                    let help =
                        "check the host's name, and name its authority's certificate in `?sslrootcert=FILE`";
                    let message = format!("{doing}: {error}");
                    return Err(SourceError::new(ErrorCode::DatabaseConnection, message, help));
                }
                Err(ureq::Error::Io(_) | ureq::Error::Protocol(_)) if tries < BROKEN_RETRIES => None,
                Err(ureq::Error::Http(_)) => {
                    return Err(bad_address(
                        "the user, the token or the time zone holds a character that HTTP cannot send",
                        "remove it",
                    ));
                }
                Err(error) => {
                    return Err(broken(format!("{doing}: {}", error.to_string().trim_start_matches("io: "))));
                }
            };
            let pause =
                asked_pause.map_or((FIRST_PAUSE * (1 << tries)).min(LONGEST_PAUSE), Duration::from_secs);
            std::thread::sleep(pause.min(left()?));
            tries += 1;
        }
    }
}

impl TrinoSession {
    pub(super) fn open(settings: &TrinoAddress, timeout: Duration) -> Result<Self, SourceError> {
        let TrinoAddress { origin, path, root_certificates, time_zone, .. } = settings;
        let roots = origin
            .is_secure
            .then(|| tls::certificates(root_certificates.as_deref().map(Path::new)))
            .transpose()?;
        let roots: Vec<_> =
            roots.iter().flatten().map(|root| Certificate::from_der(root).to_owned()).collect();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&roots))
            .unversioned_rustls_crypto_provider(tls::provider());
        let is_local = origin.host == "localhost"
            || origin.host.trim_matches(['[', ']']).parse().is_ok_and(|it: IpAddr| it.is_loopback());
        let routed = Agent::config_builder().tls_config(tls.build());
        let secured = routed.proxy(Proxy::try_from_env().filter(|_| !is_local)).http_status_as_error(false);
        let config = secured.max_redirects(0).timeout_connect(Some(CONNECT_WAIT)).user_agent("gnd");
        let client = Client {
            agent: config.build().into(),
            origin: origin.clone(),
            credentials: Credentials::new(settings)?,
            time_zone: time_zone.clone(),
            path: path.clone(),
        };
        Ok(Self { shown: settings.shown(), client, timeout })
    }
}

pub(super) fn endpoint(address: &Address<'_>) -> Result<Box<dyn Endpoint>, SourceError> {
    Ok(Box::new(TrinoAddress::new(address.text, &variable)?))
}

impl Endpoint for TrinoAddress {
    fn shown(&self) -> String {
        self.shown()
    }

    fn is(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn connect(&self, timeout: Duration) -> Result<Box<dyn Connection>, SourceError> {
        Ok(Box::new(TrinoSession::open(self, timeout)?))
    }
}

impl TrinoSession {
    /// Returns the columns of the result.
    fn run(&mut self, sql: &str, each: Receiver<'_>) -> Result<Vec<ResultColumn>, SourceError> {
        let mut columns = Vec::new();
        let clock = (Instant::now(), self.timeout);
        let cancel = Cleanup::new(|| {});
        let mut body = self.client.page(&Method::POST, "/v1/statement", sql, clock)?;
        loop {
            let page: ResultPage<'_> = serde_json::from_slice(&body).map_err(malformed)?;
            columns = page.columns.unwrap_or(columns);
            if let Some(error) = page.error {
                cancel.dismiss();
                return Err(error.into_error());
            }
            let elsewhere = || {
                let help = "name the coordinator itself or, behind a proxy, set `http-server.process-forwarded=true` there";
                let message =
                    "the server sends the rest of the result from another address, where gnd does not follow";
                SourceError::new(ErrorCode::DatabaseConnection, message, help)
            };
            let next = page.next_uri.as_deref();
            let next = next.map(|url| self.client.origin.path_of(url).ok_or_else(elsewhere)).transpose()?;
            if let Some(path) = next {
                let (client, path) = (self.client.clone(), path.to_owned());
                cancel.replace(move || _ = client.send(&Method::DELETE, &path, "", CANCEL_WAIT));
            }
            for row in page.data.iter().flatten() {
                let texts = json_row(row).map_err(malformed)?;
                each(&texts.iter().map(Option::as_deref).collect::<Vec<_>>())?;
            }
            match next {
                Some(path) => body = self.client.page(&Method::GET, path, "", clock)?,
                None if page.stats.and_then(|stats| stats.state).is_some_and(|state| state == "FAILED") => {
                    return Err(QueryError::default().into_error());
                }
                None => {
                    cancel.dismiss();
                    return Ok(columns);
                }
            }
        }
    }
}

impl Connection for TrinoSession {
    fn shown(&self) -> &str {
        &self.shown
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &Trino
    }

    fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError> {
        self.run(sql, each).map(drop)
    }

    fn describe_query(&mut self, relation: &str) -> Result<Described, SourceError> {
        let columns = self.run(&format!("SELECT * FROM {relation} AS t LIMIT 0"), &mut |_| Ok(()))?;
        Ok(Described::new(
            &Trino,
            relation,
            columns.iter().map(|column| Trino::column(&column.name, &column.r#type)).collect(),
        ))
    }

    fn describe(&mut self, table: &str) -> Result<Described, SourceError> {
        let own: Vec<String> = names::parts(table).into_iter().map(|part| part.0).collect();
        let Some(outer) = 3usize.checked_sub(own.len()).and_then(|parts| self.client.path.get(..parts))
        else {
            let help = "name the catalog and the schema in the address, or write `catalog.schema.table`";
            let message = format!("it is not clear in which schema {} is", quoted(table));
            return Err(SourceError::new(ErrorCode::DatabaseNoTable, message, help));
        };
        let name = names::in_sql(&[outer, &own].concat());
        let rows = match self.texts(&format!("SHOW COLUMNS FROM {name}")) {
            Err(error) if error.code == ErrorCode::DatabaseNoTable => {
                let known = self.tables(own.iter().nth_back(1).map(String::as_str)).unwrap_or_default();
                return Err(if known.is_empty() { error } else { no_table(table, &known) });
            }
            rows => rows?,
        };
        let columns = rows.iter().filter_map(|row| Some(Trino::column(row.first()?, row.get(1)?))).collect();
        Ok(Described::new(&Trino, &name, columns))
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>, SourceError> {
        let own = self.client.path.get(1).map(String::as_str);
        let help = "write it as `https://user@host/catalog/schema`";
        let named = self.client.path.first().zip(schema.or(own));
        let (catalog, wanted) =
            named.ok_or_else(|| bad_address("the address names no catalog and schema", help))?;
        let is_own = own == Some(wanted);
        let rows = self.texts(&format!(
            "SELECT table_schema, table_name FROM {}.information_schema.tables WHERE table_schema = {} ORDER BY 2",
            identifier(catalog),
            literal(&wanted.to_lowercase())
        ))?;
        Ok(rows.iter().filter_map(|parts| parts.get(usize::from(is_own)..)).map(names::written).collect())
    }
}
