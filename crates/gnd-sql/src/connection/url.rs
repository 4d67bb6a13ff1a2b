//! URLs as people write them, with marks in the password that should have been escaped.

use percent_encoding::percent_decode_str;

const MAY_HOLD_AN_AT: [&str; 7] =
    ["user", "host", "options", "application_name", "sslrootcert", "sslcert", "sslkey"];

/// Its parts are not yet decoded.
pub(super) struct Url<'a> {
    pub(super) scheme: &'a str,
    pub(super) user: &'a str,
    pub(super) password: Option<&'a str>,
    pub(super) hosts: &'a str,
    /// Without its first slash.
    pub(super) path: &'a str,
    query: &'a str,
}

pub(super) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

pub(super) fn is_secret(setting: &str) -> bool {
    ["password", "token"].iter().any(|end| setting.to_lowercase().ends_with(end))
}

impl<'a> Url<'a> {
    pub(super) fn new(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").filter(|(scheme, _)| !scheme.contains([' ', '=']))?;
        // An `@` after a `?` ends a password, unless it is in a setting that may hold one.
        let starts_the_query = |&at: &usize| {
            let may_hold = |pair: &str| {
                pair.split_once('=')
                    .is_some_and(|(name, _)| is_secret(name) || MAY_HOLD_AN_AT.contains(&name))
            };
            rest[at + 1..].split('&').all(|pair| !pair.contains('@') || may_hold(pair))
        };
        let end = rest.match_indices('?').map(|found| found.0).find(starts_the_query).unwrap_or(rest.len());
        let (who, place) = rest[..end].rsplit_once('@').unwrap_or(("", &rest[..end]));
        let (user, password) =
            who.split_once(':').map_or((who, None), |(user, password)| (user, Some(password)));
        let (hosts, path) = place.split_once('/').unwrap_or((place, ""));
        Some(Self { scheme, user, password, hosts, path, query: rest.get(end + 1..).unwrap_or_default() })
    }

    fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let pairs = self.query.split('&');
        pairs.filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")))
    }

    pub(super) fn settings(&self) -> impl Iterator<Item = (String, String)> {
        self.pairs().map(|(name, value)| (decoded(name), decoded(value)))
    }
}

/// A host and its port, which may be empty.
pub(super) fn host_and_port(text: &str) -> (&str, &str) {
    text.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((text, ""))
}

/// Reads `host=db password='a b'`.
pub(super) fn keywords(mut text: &str) -> Option<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    while !text.trim().is_empty() {
        let (name, rest) = text.split_once('=').filter(|(name, _)| !name.trim().contains(' '))?;
        let (is_quoted, mut value) = (rest.trim_start().starts_with('\''), String::new());
        let mut characters = rest.trim_start()[usize::from(is_quoted)..].chars();
        loop {
            match characters.next() {
                Some('\\') => value.extend(characters.next()),
                Some('\'') if is_quoted => break,
                None if is_quoted => return None,
                Some(c) if is_quoted || !c.is_whitespace() => value.push(c),
                _ => break,
            }
        }
        pairs.push((name.trim().to_owned(), value));
        text = characters.as_str();
    }
    Some(pairs)
}

/// An address that is safe to store.
pub fn without_password(address: &str) -> String {
    let Some(url @ Url { scheme, user, hosts, path, .. }) = Url::new(address) else {
        let Some(pairs) = keywords(address) else { return address.into() };
        let pair = |(name, value): (String, String)| {
            format!("{name}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
        };
        return pairs.into_iter().filter(|pair| !is_secret(&pair.0)).map(pair).collect::<Vec<_>>().join(" ");
    };
    let harmless = url.pairs().filter(|pair| !is_secret(&decoded(pair.0)));
    let kept: Vec<String> = harmless.map(|(name, value)| format!("{name}={value}")).collect();
    let (at, question) = (if user.is_empty() { "" } else { "@" }, if kept.is_empty() { "" } else { "?" });
    format!("{scheme}://{user}{at}{hosts}/{path}{question}{}", kept.join("&"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_password_is_taken_for_something_else() {
        let addresses = [
            "postgres://me:p@s/s?w=o#rd@db:5432/x?sslmode=require",
            "postgres://me@db:5432/x?password=a@b&sslmode=require",
        ];
        assert_eq!(addresses.map(without_password), ["postgres://me@db:5432/x?sslmode=require"; 2]);
        assert_eq!(without_password("host=db password='a b'"), "host='db'");
        assert_eq!(without_password("$DATABASE_URL"), "$DATABASE_URL");
    }
}
