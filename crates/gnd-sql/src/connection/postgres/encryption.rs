//! What `sslmode` and the files of certificates ask for.

use std::cell::Cell;
use std::path::Path;

use gnd_facts::SourceError;
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::settings::PgAddress;
use super::socket::Socket;
use crate::connection::bad_address;
use crate::connection::tls::{Verifier, certificates};

type Handshake = <MakeRustlsConnect as MakeTlsConnect<Socket>>::TlsConnect;

#[derive(Clone)]
pub(super) struct Encryption {
    /// How to connect, and how if the server refuses that.
    pub(super) first: SslMode,
    pub(super) second: Option<SslMode>,
    connector: MakeRustlsConnect,
}

impl Encryption {
    pub(super) fn new(settings: &PgAddress) -> Result<Self, SourceError> {
        let modes =
            ["prefer", "allow", "disable", "require", "verify-ca", "verify-full"].map(|mode| (mode, mode));
        let roots = settings.file("sslrootcert", ".postgresql/root.crt");
        let is_system = roots.as_deref() == Some(Path::new("system"));
        let mode = if is_system { "verify-full" } else { settings.choice("sslmode", &modes)? };
        let (first, second, verifies) = match mode {
            "disable" => (SslMode::Disable, None, false),
            "allow" => (SslMode::Disable, Some(SslMode::Require), settings.get("sslrootcert").is_some()),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable), settings.get("sslrootcert").is_some()),
            "require" => (SslMode::Require, None, roots.is_some()),
            _ => (SslMode::Require, None, true),
        };
        let trusted = verifies.then(|| certificates(roots.as_deref())).transpose()?;
        // Anyone can get a certificate from an authority that the system trusts, so there the name must count.
        let verifier = Verifier { trusted, checks_the_name: mode == "verify-full" || roots.is_none() };
        let key = settings.file("sslkey", ".postgresql/postgresql.key");
        if settings.get("sslcert").is_some() && key.is_none() {
            return Err(bad_address("there is an `sslcert`, but no key for it", "name one in `sslkey`"));
        }
        let own = settings.file("sslcert", ".postgresql/postgresql.crt");
        let config = verifier.into_config(own.as_deref().zip(key.as_deref()))?;
        Ok(Self { first, second, connector: MakeRustlsConnect::new(config) })
    }

    /// Only `disable` and `allow` ask for a connection that can be overheard.
    pub(super) fn allows_a_password_in_clear(&self) -> bool {
        self.first == SslMode::Disable
    }

    pub(super) fn handshake(&self, host: &str) -> Handshake {
        let Ok(handshake) = MakeTlsConnect::<Socket>::make_tls_connect(&mut self.connector.clone(), host);
        handshake
    }
}

/// A handshake that notes that it began, since under `prefer` the server may decline one.
pub(super) struct Noted<'a> {
    pub(super) handshake: Handshake,
    pub(super) began: &'a Cell<bool>,
}

impl TlsConnect<Socket> for Noted<'_> {
    type Stream = <Handshake as TlsConnect<Socket>>::Stream;
    type Error = <Handshake as TlsConnect<Socket>>::Error;
    type Future = <Handshake as TlsConnect<Socket>>::Future;

    fn connect(self, socket: Socket) -> Self::Future {
        self.began.set(true);
        self.handshake.connect(socket)
    }
}
