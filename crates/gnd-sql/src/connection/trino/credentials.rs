//! The headers that say who asks Trino, and what it says when it refuses them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gnd_core::ErrorCode;
use gnd_core::words::shortened;
use gnd_facts::SourceError;

use super::settings::{Credential, TrinoAddress};
use crate::connection::bad_address;

#[derive(Clone)]
pub(super) struct Credentials {
    pub(super) headers: Vec<(&'static str, Vec<u8>)>,
    /// Each spelling of the password or the token.
    secrets: Vec<String>,
}

/// Trino decodes its headers, and basic authentication, as ISO-8859-1.
fn latin1(text: &str, what: &str) -> Result<Vec<u8>, SourceError> {
    let message = format!("Trino reads {what} as ISO-8859-1, and this one cannot be written in that");
    let bytes = text.chars().map(u8::try_from).collect::<Result<_, _>>();
    bytes.map_err(|_| bad_address(message, "use another, or a token in TRINO_TOKEN"))
}

impl Credentials {
    pub(super) fn new(TrinoAddress { user, credential, .. }: &TrinoAddress) -> Result<Self, SourceError> {
        let mut headers = Vec::new();
        let mut secrets = Vec::new();
        // A token says who its bearer is.
        if let Some(user) = user.as_deref().or(credential.is_none().then_some("gnd")) {
            headers.push(("X-Trino-User", latin1(user, "a user's name")?));
        }
        match (credential, user) {
            (Some(Credential::Token(token)), _) => {
                headers.push(("Authorization", format!("Bearer {token}").into()));
                secrets.push(token.clone());
            }
            (Some(Credential::Password(password)), Some(user)) => {
                let encoded = BASE64_STANDARD.encode(latin1(&format!("{user}:{password}"), "a password")?);
                headers.push(("Authorization", format!("Basic {encoded}").into()));
                secrets.extend([encoded, password.clone()]);
            }
            (Some(Credential::Password(_)), None) => {
                return Err(bad_address(
                    "there is a password, but no user",
                    "name one, as in `https://analyst@host`",
                ));
            }
            (None, _) => {}
        }
        Ok(Self { headers, secrets })
    }

    /// `body` is the server's explanation. A proxy's may repeat the request, and is then left out.
    pub(super) fn refused(&self, status: u16, body: &[u8]) -> SourceError {
        let body = String::from_utf8_lossy(body);
        let is_telling = self.secrets.iter().any(|secret| !secret.is_empty() && body.contains(secret));
        let explanation = if is_telling { String::new() } else { plain_text(&body) };
        let colon = if explanation.is_empty() { "" } else { ": " };
        SourceError::new(
            ErrorCode::DatabaseDenied,
            format!(
                "the server refused the user or the credentials (HTTP {status}){colon}{}",
                shortened(&explanation, 500)
            ),
            "check the user, and TRINO_PASSWORD or TRINO_TOKEN; those need `https://`",
        )
    }
}

/// On one line, and without the tags of a page.
fn plain_text(body: &str) -> String {
    let mut pieces = vec![body];
    if body.trim_start().starts_with('<') {
        let content = body.find("<body").map_or(body, |at| &body[at..]);
        pieces = content.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    }
    pieces.into_iter().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
