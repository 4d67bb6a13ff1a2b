//! The password file, `~/.pgpass`.

use gnd_core::lossy_text;

use super::hosts::Host;
use super::settings::PgAddress;

pub(super) fn password(settings: &PgAddress, host: &Host, user: &str) -> Option<String> {
    let wanted =
        [host.name_in_passfile(), &host.port.to_string(), settings.get("dbname").unwrap_or(user), user];
    let bytes = std::fs::read(settings.file("passfile", ".pgpass")?).ok()?;
    lossy_text(&bytes).lines().find_map(|line| password_in(line, wanted))
}

/// A line of a password file is `host:port:database:user:password`, where `*` is any.
fn password_in(line: &str, wanted: [&str; 4]) -> Option<String> {
    let mut fields = vec![String::new()];
    let mut characters = line.chars();
    while let Some(c) = characters.next() {
        match c {
            ':' if fields.len() <= wanted.len() => fields.push(String::new()),
            '\\' => fields.last_mut()?.extend(characters.next()),
            _ => fields.last_mut()?.push(c),
        }
    }
    let fits = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
    fields.into_iter().nth(wanted.len()).filter(|_| fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_file_is_matched_field_by_field() {
        let lines = ["db:5432:shop:you:a", r"*:*:shop:me:b\:c:d", "db:5432"];
        assert_eq!(
            lines.map(|line| password_in(line, ["db", "5432", "shop", "me"])),
            [None, Some("b:c:d".into()), None]
        );
    }
}
