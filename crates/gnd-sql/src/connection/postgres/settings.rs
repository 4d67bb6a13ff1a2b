//! Where a PostgreSQL server is, in the forms that libpq takes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gnd_core::words::quoted;
use gnd_facts::SourceError;

use crate::connection::bad_address;
use crate::connection::url::{Url, decoded, host_and_port, is_secret, keywords};

/// Each setting, and the variable that gives its default.
const KNOWN: [(&str, &str); 20] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("gssencmode", "PGGSSENCMODE"),
    ("require_auth", "PGREQUIREAUTH"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
];
/// Safeguards that gnd lacks. To pass over one would connect where libpq refuses.
const UNSUPPORTED: [&str; 3] = ["require_auth", "sslcrl", "sslcrldir"];
/// What other clients put in a URL, and which changes nothing that gnd reads.
const IGNORED: [&str; 12] = [
    "client_encoding",
    "connection_limit",
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "pgbouncer",
    "pool_timeout",
    "sslnegotiation",
    "sslsni",
    "tcp_user_timeout",
];
const FORM: &str =
    "write it as `postgres://user@host:5432/database`, or as `$NAME` for a variable that holds that";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PgAddress(BTreeMap<String, String>);

fn of_url(url: &Url<'_>) -> Vec<(String, String)> {
    let (hosts, ports): (Vec<&str>, Vec<&str>) = url.hosts.split(',').map(host_and_port).unzip();
    let hosts: Vec<&str> = hosts.iter().map(|host| host.trim_matches(['[', ']'])).collect();
    let hosts = hosts.join(",");
    let ports = if ports.concat().is_empty() { String::new() } else { ports.join(",") };
    let values = [url.user, url.password.unwrap_or_default(), &hosts, &ports, url.path];
    let parts = ["user", "password", "host", "port", "dbname"].into_iter().zip(values);
    parts.into_iter().map(|(name, value)| (name.into(), decoded(value))).chain(url.settings()).collect()
}

impl PgAddress {
    pub(super) fn new(address: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, SourceError> {
        let pairs = match Url::new(address) {
            Some(url) => url.scheme.trim_start_matches("jdbc:").starts_with("postgres").then(|| of_url(&url)),
            // With semicolons it is another client's form, in which a password would become a part of the host.
            None => keywords(address)
                .filter(|pairs| pairs.iter().all(|(name, value)| is_secret(name) || !value.contains(';'))),
        };
        let mut given: BTreeMap<String, String> =
            KNOWN.iter().filter_map(|&(name, default)| Some((name.into(), variable(default)?))).collect();
        let mut follows_a_secret = false;
        let mut needs_tls = false;
        let pairs = pairs.ok_or_else(|| bad_address("this is no address of a PostgreSQL database", FORM))?;
        let is_given = |name: &str| pairs.iter().any(|pair| pair.0 == name && !pair.1.is_empty());
        if variable("PGSERVICE").is_some() && !(is_given("host") && is_given("dbname")) {
            let help = "name the host and the database in the address, or unset it";
            return Err(bad_address("PGSERVICE is set, and gnd does not read service files", help));
        }
        for (name, value) in pairs {
            let (name, value) = match (&name[..], &value[..]) {
                ("ssl", "true" | "1" | "require") => {
                    needs_tls = true;
                    continue;
                }
                ("schema" | "currentSchema", _) => ("search_path".into(), value),
                _ if KNOWN.iter().any(|known| known.0 == name) => (name, value),
                _ if IGNORED.contains(&&name[..]) => continue,
                // It may be the rest of a password that holds an `&`.
                _ if follows_a_secret => {
                    let message = "the address has an unknown setting";
                    return Err(bad_address(message, "write an `&` in a password as `%26`"));
                }
                _ => {
                    let message = format!("gnd does not know the setting {}", quoted(&name));
                    return Err(bad_address(message, "remove it from the address"));
                }
            };
            follows_a_secret = is_secret(&name);
            given.extend((!value.is_empty()).then_some((name, value)));
        }
        // `ssl=true` raises a weaker mode, and leaves a stronger one alone.
        if needs_tls
            && given.get("sslmode").is_none_or(|mode| ["disable", "allow", "prefer"].contains(&&**mode))
        {
            given.insert("sslmode".into(), "require".into());
        }
        let settings = Self(given);
        let kerberos = (settings.get("gssencmode") == Some("require")).then_some("gssencmode");
        if let Some(name) = UNSUPPORTED.into_iter().find(|name| settings.get(name).is_some()).or(kerberos) {
            return Err(bad_address(
                format!("gnd cannot give the safeguard that `{name}` asks for"),
                "remove it from the address, or unset its `PG` variable, and rely on `sslmode=verify-full`",
            ));
        }
        match settings.list("port").iter().all(|port| port.is_empty() || port.parse::<u16>().is_ok()) {
            true => Ok(settings),
            false => Err(bad_address("the port is no number up to 65535", FORM)),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn list(&self, name: &str) -> Vec<&str> {
        self.get(name).map(|list| list.split(',').collect()).unwrap_or_default()
    }

    pub(super) fn shown(&self) -> String {
        let part = |before, name, after| {
            self.get(name).map(|value| format!("{before}{value}{after}")).unwrap_or_default()
        };
        [
            "postgres://".into(),
            part("", "user", "@"),
            part("", "host", ""),
            part(":", "port", ""),
            part("/", "dbname", ""),
        ]
        .concat()
    }

    /// The file that a setting names, or else the usual one in the user's home if it is there.
    pub(super) fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        self.get(name)
            .map(Into::into)
            .or_else(|| Some(std::env::home_dir()?.join(usual)).filter(|path| path.is_file()))
    }

    /// The first of `choices` is the default.
    pub(super) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T, SourceError> {
        let given = self.get(name).unwrap_or(choices[0].0);
        choices.iter().find(|choice| choice.0 == given).map(|choice| choice.1).ok_or_else(|| {
            let known: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            let message = format!("`{name}` cannot be {}", quoted(given));
            bad_address(message, format!("write one of {}", known.join(", ")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_the_same_settings() {
        let forms = [
            "postgres://me:p%40ss@db:6432/shop",
            "postgresql+psycopg2://me:p@ss@db/shop?keepalives=1",
            "jdbc:postgresql://db:6432/shop?user=me&password=p@ss",
            "host=db dbname = shop user=me password='p@ss'",
        ];
        let read = |form| {
            let settings = PgAddress::new(form, &|name| (name == "PGPORT").then(|| "6432".into())).unwrap();
            (settings.shown(), settings.get("password").map(String::from))
        };
        assert_eq!(
            forms.map(read),
            forms.map(|_| ("postgres://me@db:6432/shop".into(), Some("p@ss".into())))
        );
    }
}
