//! Where a Trino coordinator is, and who asks it.

use gnd_core::words::quoted;
use gnd_facts::SourceError;

use crate::connection::bad_address;
use crate::connection::url::{Url, decoded, host_and_port};

const FORM: &str =
    "write it as `https://user@host/catalog/schema`, or as `$NAME` for a variable that holds that";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct TrinoAddress {
    pub(super) origin: Server,
    pub(super) user: Option<String>,
    pub(super) credential: Option<Credential>,
    /// The catalog and the schema, as far as they are given.
    pub(super) path: Vec<String>,
    pub(super) root_certificates: Option<String>,
    pub(super) time_zone: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Credential {
    Password(String),
    Token(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Server {
    pub(super) is_secure: bool,
    pub(super) host: String,
    port: u16,
}

impl Server {
    fn new(is_secure: bool, authority: &str) -> Option<Self> {
        let (host, port) = host_and_port(authority);
        let port = if port.is_empty() { [80, 443][usize::from(is_secure)] } else { port.parse().ok()? };
        let is_a_host =
            !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._[]:".contains(c));
        is_a_host.then(|| Self { is_secure, host: host.to_lowercase(), port })
    }

    /// The path of a URL that the server gave, if it leads here.
    pub(super) fn path_of<'u>(&self, url: &'u str) -> Option<&'u str> {
        let (scheme, rest) = url.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find('/')?);
        (Self::new(scheme == "https", authority)? == *self).then_some(path)
    }

    pub(super) fn url(&self, path: &str) -> String {
        format!("{}://{}:{}{path}", if self.is_secure { "https" } else { "http" }, self.host, self.port)
    }
}

impl TrinoAddress {
    pub(super) fn new(address: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, SourceError> {
        let malformed = || bad_address("this is no address of a Trino server", FORM);
        let url = Url::new(address).ok_or_else(malformed)?;
        let mut user = Some(decoded(url.user)).filter(|user| !user.is_empty());
        let mut root_certificates = None;
        let mut time_zone = None;
        let mut credential = url.password.map(|password| Credential::Password(decoded(password)));
        for (name, value) in url.settings() {
            match &name[..] {
                "user" => user = Some(value),
                "password" => credential = Some(Credential::Password(value)),
                "access_token" | "accessToken" => credential = Some(Credential::Token(value)),
                "sslrootcert" => root_certificates = Some(value),
                "timezone" => time_zone = Some(value),
                _ if credential.is_some() => {
                    let help = "it may have `user`, `password`, `access_token`, `sslrootcert` and `timezone`";
                    return Err(bad_address("the address has an unknown setting", help));
                }
                _ => {
                    let message = format!("gnd does not know the setting {}", quoted(&name));
                    return Err(bad_address(message, "remove it from the address"));
                }
            }
        }
        let token = || variable("TRINO_TOKEN").map(|token| Credential::Token(token.trim().into()));
        let credential =
            credential.or_else(token).or_else(|| variable("TRINO_PASSWORD").map(Credential::Password));
        let is_secure = match url.scheme.trim_start_matches("jdbc:") {
            "https" => true,
            "http" => false,
            "trino" => credential.is_some() || ["", "443", "8443"].contains(&host_and_port(url.hosts).1),
            _ => return Err(malformed()),
        };
        if credential.is_some() && !is_secure {
            let help = "use `https://`; for a server that needs neither, take it out of the address, and unset TRINO_PASSWORD and TRINO_TOKEN";
            let message = "a password or a token is sent only over TLS, and this address has none";
            return Err(bad_address(message, help));
        }
        let path: Vec<String> = url.path.split('/').filter(|part| !part.is_empty()).map(decoded).collect();
        let origin = Server::new(is_secure, url.hosts).filter(|_| path.len() <= 2).ok_or_else(malformed)?;
        let user = user.or_else(|| variable("TRINO_USER"));
        Ok(Self { origin, user, credential, path, root_certificates, time_zone })
    }

    pub(super) fn shown(&self) -> String {
        self.origin.url(&self.path.iter().map(|part| format!("/{part}")).collect::<String>())
    }
}
