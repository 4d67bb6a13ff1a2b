//! Finds the first server that answers and is of the kind that is wanted, as libpq does. The client library's own
//! connector has one password for all hosts, tries TLS only one way, and cannot tell a standby.

use std::cell::Cell;
use std::error::Error as _;
use std::time::Duration;

use gnd_core::ErrorCode;
use gnd_facts::SourceError;
use tokio::time::timeout;
use tokio_postgres::config::{ChannelBinding, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, SimpleQueryMessage};

use super::encryption::{Encryption, Noted};
use super::failure::failure;
use super::hosts::Host;
use super::passfile;
use super::settings::PgAddress;
use super::socket::Peer;
use crate::connection::{bad_address, variable};

const CONNECT_SECONDS: u64 = 15;

/// What `target_session_attrs` asks of a server.
#[derive(Clone, Copy)]
struct SessionKind {
    condition: &'static str,
    /// What a server is, if not that.
    otherwise: &'static str,
}

const PRIMARY: SessionKind =
    SessionKind { condition: "NOT pg_catalog.pg_is_in_recovery()", otherwise: "a standby" };
const STANDBY: SessionKind =
    SessionKind { condition: "pg_catalog.pg_is_in_recovery()", otherwise: "no standby" };
const READ_WRITE: SessionKind = SessionKind {
    condition: "pg_catalog.current_setting('transaction_read_only') = 'off'",
    otherwise: "read only",
};
const READ_ONLY: SessionKind = SessionKind {
    condition: "pg_catalog.current_setting('transaction_read_only') = 'on'",
    otherwise: "not read only",
};
/// All hosts are tried for each item in turn.
const TARGETS: [(&str, &[Option<SessionKind>]); 6] = [
    ("any", &[None]),
    ("prefer-standby", &[Some(STANDBY), None]),
    ("read-write", &[Some(READ_WRITE)]),
    ("primary", &[Some(PRIMARY)]),
    ("read-only", &[Some(READ_ONLY)]),
    ("standby", &[Some(STANDBY)]),
];
const BINDINGS: [(&str, ChannelBinding); 3] = [
    ("prefer", ChannelBinding::Prefer),
    ("disable", ChannelBinding::Disable),
    ("require", ChannelBinding::Require),
];

pub(super) struct Connected {
    pub(super) client: Client,
    pub(super) route: Route,
}

/// The way to the server that was chosen, which a request to cancel must take too.
#[derive(Clone)]
pub(super) struct Route {
    host: String,
    peer: Peer,
    encryption: Encryption,
}

impl Route {
    pub(super) async fn cancel(self, token: tokio_postgres::CancelToken) {
        if let Ok(socket) = self.peer.open().await {
            _ = token.cancel_query_raw(socket, self.encryption.handshake(&self.host)).await;
        }
    }
}

struct Refused {
    error: SourceError,
    /// Whether the other choice of TLS may succeed.
    may_switch_tls: bool,
}

impl From<SourceError> for Refused {
    fn from(error: SourceError) -> Self {
        Self { error, may_switch_tls: false }
    }
}

struct Connector<'a> {
    settings: &'a PgAddress,
    config: Config,
    encryption: Encryption,
    /// For each address.
    wait: Duration,
}

fn unreachable(error: &std::io::Error) -> SourceError {
    let help = "check the address, and that the server is up";
    SourceError::new(ErrorCode::DatabaseConnection, format!("cannot connect: {error}"), help)
}

pub(super) async fn connect(settings: &PgAddress, query_timeout: Duration) -> Result<Connected, SourceError> {
    let connector = Connector::new(settings, query_timeout)?;
    let hosts = Host::all(settings)?;
    let mut last = unreachable(&std::io::ErrorKind::AddrNotAvailable.into());
    for &wanted in settings.choice("target_session_attrs", &TARGETS)? {
        for host in &hosts {
            let peers = connector.in_time(async { host.peers().await.map_err(|it| unreachable(&it)) }).await;
            for peer in peers.map_err(|cause| last = cause).unwrap_or_default() {
                match connector.in_time(connector.try_peer(host, peer, wanted)).await {
                    Ok(connected) => return Ok(connected),
                    // A password that one server has refused is not offered to the others.
                    Err(cause) if cause.code == ErrorCode::DatabaseDenied => return Err(cause),
                    Err(cause) => last = cause,
                }
            }
        }
    }
    Err(last)
}

impl<'a> Connector<'a> {
    fn new(settings: &'a PgAddress, query_timeout: Duration) -> Result<Self, SourceError> {
        let named = settings.get("user");
        let user = named.map(Into::into).or_else(|| variable("USER")).or_else(|| variable("USERNAME"));
        let mut config = Config::new();
        config
            .application_name(settings.get("application_name").unwrap_or("gnd"))
            .channel_binding(settings.choice("channel_binding", &BINDINGS)?);
        user.iter().for_each(|user| _ = config.user(user));
        settings.get("dbname").into_iter().for_each(|name| _ = config.dbname(name));
        settings.get("options").into_iter().for_each(|options| _ = config.options(options));
        let seconds = settings.get("connect_timeout").map(str::parse::<u64>).transpose();
        let seconds = seconds
            .map_err(|_| bad_address("`connect_timeout` is no whole number", "write it in seconds"))?;
        let wait = Duration::from_secs(seconds.filter(|&it| it > 0).unwrap_or(CONNECT_SECONDS));
        Ok(Self { settings, config, encryption: Encryption::new(settings)?, wait: wait.min(query_timeout) })
    }

    async fn in_time<T>(&self, step: impl Future<Output = Result<T, SourceError>>) -> Result<T, SourceError> {
        timeout(self.wait, step).await.map_err(|_| {
            SourceError::new(
                ErrorCode::DatabaseTimeout,
                format!("the server did not answer in {} s", self.wait.as_secs()),
                "check the address, or raise `connect_timeout`",
            )
        })?
    }

    async fn try_peer(
        &self,
        host: &Host,
        peer: Peer,
        wanted: Option<SessionKind>,
    ) -> Result<Connected, SourceError> {
        let Encryption { first, second, .. } = self.encryption;
        // A socket never has TLS.
        let first = if peer.is_tcp() { first } else { SslMode::Disable };
        let client = match (self.log_in(host, &peer, first).await, second.filter(|_| peer.is_tcp())) {
            (Err(Refused { error: cause, may_switch_tls: true }), Some(second)) => {
                self.log_in(host, &peer, second).await.map_err(|again| {
                    let way = if second == SslMode::Disable { "without" } else { "with" };
                    let message = format!("{}; and {way} TLS, {}", cause.message, again.error.message);
                    let telling =
                        if again.error.code == ErrorCode::DatabaseDenied { again.error } else { cause };
                    SourceError { message, ..telling }
                })?
            }
            (tried, _) => tried.map_err(|refused| refused.error)?,
        };
        if let Some(SessionKind { condition, otherwise }) = wanted {
            let answer = client.simple_query(&format!("SELECT WHERE {condition}")).await;
            let answer = answer.map_err(|error| failure(&error, "cannot connect"))?;
            if !answer.iter().any(|message| matches!(message, SimpleQueryMessage::Row(_))) {
                let message = format!("cannot connect: the server is {otherwise}");
                let help = "check `target_session_attrs`";
                return Err(SourceError::new(ErrorCode::DatabaseConnection, message, help));
            }
        }
        let route = Route { host: host.name.clone(), peer, encryption: self.encryption.clone() };
        Ok(Connected { client, route })
    }

    async fn log_in(&self, host: &Host, peer: &Peer, mode: SslMode) -> Result<Client, Refused> {
        let mut config = self.config.clone();
        let mut socket = peer.open().await.map_err(|error| unreachable(&error))?;
        let stored = || passfile::password(self.settings, host, config.get_user().unwrap_or_default());
        if let Some(password) = self.settings.get("password").map(Into::into).or_else(stored) {
            if peer.is_remote() && !self.encryption.allows_a_password_in_clear() {
                socket.withhold(&password);
            }
            config.password(password);
        }
        let began = Cell::new(false);
        let handshake = Noted { handshake: self.encryption.handshake(&host.name), began: &began };
        let (client, connection) =
            config.ssl_mode(mode).connect_raw(socket, handshake).await.map_err(|error| {
                let was_declined = mode == SslMode::Prefer && !began.get();
                Refused {
                    error: failure(&error, "cannot connect"),
                    may_switch_tls: !was_declined && depends_on_tls(&error),
                }
            })?;
        tokio::spawn(connection);
        Ok(client)
    }
}

/// Whether `pg_hba.conf` or a pooler refused this kind of connection, or the two sides have no TLS in common. Unlike in
/// libpq, a certificate that fails its check is no reason to go on without one.
fn depends_on_tls(error: &tokio_postgres::Error) -> bool {
    let in_tls =
        error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref());
    let refusals = [SqlState::INVALID_AUTHORIZATION_SPECIFICATION, SqlState::PROTOCOL_VIOLATION];
    error.code().is_some_and(|code| refusals.contains(code))
        || matches!(in_tls, Some(rustls::Error::PeerIncompatible(_) | rustls::Error::AlertReceived(_)))
}
