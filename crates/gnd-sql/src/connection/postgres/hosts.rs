//! The servers that an address lists.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use gnd_facts::SourceError;

use super::settings::PgAddress;
use super::socket::Peer;
use crate::connection::bad_address;

/// Where builds of libpq look for a socket.
const USUAL_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

pub(super) struct Host {
    /// Its `host`, or else its `hostaddr`. It may be the folder of a socket.
    pub(super) name: String,
    pub(super) port: u16,
    address: Option<IpAddr>,
}

fn socket_in(folder: &str, port: u16) -> PathBuf {
    Path::new(folder).join(format!(".s.PGSQL.{port}"))
}

impl Host {
    pub(super) fn all(settings: &PgAddress) -> Result<Vec<Self>, SourceError> {
        let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|name| settings.list(name));
        let count = names.len().max(addresses.len()).max(1);
        let fits = |list: &[&str]| [0, count].contains(&list.len());
        if !(fits(&names) && fits(&addresses) && (fits(&ports) || ports.len() == 1)) {
            let message = "`host`, `hostaddr` and `port` are lists of different lengths";
            return Err(bad_address(message, "give each an item for every server, or one port for all"));
        }
        let host = |at: usize| {
            let port = ports.get(at).or(ports.first()).and_then(|port| port.parse().ok()).unwrap_or(5432);
            let [name, address] =
                [&names, &addresses].map(|list| list.get(at).copied().filter(|item| !item.is_empty()));
            let usual = || USUAL_FOLDERS.into_iter().find(|folder| socket_in(folder, port).exists());
            let name = name.or(address).or_else(usual).unwrap_or("localhost").into();
            let address = address.map(str::parse).transpose();
            let address =
                address.map_err(|_| bad_address("`hostaddr` is no IP address", "give a name as `host`"))?;
            Ok(Self { name, port, address })
        };
        (0..count).map(host).collect()
    }

    fn is_a_socket(&self) -> bool {
        self.address.is_none() && self.name.starts_with('/')
    }

    /// What a password file calls it.
    pub(super) fn name_in_passfile(&self) -> &str {
        if self.is_a_socket() && USUAL_FOLDERS.contains(&&*self.name) { "localhost" } else { &self.name }
    }

    /// A name may stand for several addresses.
    pub(super) async fn peers(&self) -> std::io::Result<Vec<Peer>> {
        Ok(match self.address {
            Some(address) => vec![Peer::Tcp((address, self.port).into())],
            #[cfg(unix)]
            None if self.is_a_socket() => vec![Peer::Unix(socket_in(&self.name, self.port))],
            None => tokio::net::lookup_host((&*self.name, self.port)).await?.map(Peer::Tcp).collect(),
        })
    }
}
