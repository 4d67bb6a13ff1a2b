//! Keeps passwords out of what is shown.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem::find_iter;

/// `text` with a star for each byte of the passwords and tokens in it, so that every offset stays.
pub fn masked(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for secret in in_addresses(text).chain(in_settings(text)).filter(|secret| !secret.is_empty()) {
        masked.to_mut().replace_range(secret.clone(), &"*".repeat(secret.len()));
    }
    masked
}

/// Enough for any password, and a bound on the work for each mark that is found.
const SEARCHED_BYTES: usize = 8192;

fn rest_of_line(text: &str, start: usize) -> &str {
    let rest = &text[start..text.floor_char_boundary(start + SEARCHED_BYTES)];
    &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
}

/// People often leave a password's marks unescaped, so it runs to the last `@`.
fn in_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    let after = |mark: &'static str| find_iter(text.as_bytes(), mark).map(move |at| at + mark.len());
    // After these keys, the scheme may have been forgotten.
    let bare = ["postgres: ", "trino: "].into_iter().flat_map(after);
    let bare = bare.filter(|&start| !rest_of_line(text, start).contains("://"));
    after("://").chain(bare).filter_map(|start| {
        let scheme = &text[text.floor_char_boundary(start.saturating_sub(24))..start];
        let is_a_database = scheme.contains("postgres") || scheme.contains("trino");
        let colon = start
            + text[start..].find([':', '/', ' ', '\n']).filter(|&at| text[start + at..].starts_with(':'))?;
        let rest = rest_of_line(text, colon + 1).split("://").next()?;
        let has_a_port = rest.split(['/', '"', ' ']).next()?.parse::<u16>().is_ok();
        let rest = if has_a_port && !is_a_database { rest.split([' ', '"']).next()? } else { rest };
        Some(colon + 1..colon + 1 + rest.rfind('@')?)
    })
}

fn in_settings(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = ["assword", "ASSWORD", "_token", "Token"].into_iter();
    ends.flat_map(|end| find_iter(text.as_bytes(), end).map(move |at| at + end.len())).filter_map(|end| {
        let line = rest_of_line(text, end);
        let is_a_key = line.starts_with(": ") && text[..end].ends_with("password");
        let value = if is_a_key { &line[1..] } else { line.trim_start().strip_prefix('=')? }.trim_start();
        let start = end + line.len() - value.len();
        Some(match value.chars().next()? {
            quote @ ('\'' | '"') => {
                start + 1..start + value.rfind(quote).filter(|&at| at > 0).unwrap_or(value.len())
            }
            _ => start..start + value.find(['&', ' ', '"', '`']).unwrap_or(value.len()),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_starred_and_nothing_else() {
        let pairs = [
            (
                "{ postgres: postgres://me:p@s/é #@db:5432/x }",
                "{ postgres: postgres://me:********@db:5432/x }",
            ),
            ("https://me:pass@host/lake", "https://me:****@host/lake"),
            ("host=db password='a b' user=me", "host=db password='***' user=me"),
            ("postgres://db/x?password=abc&sslmode=require", "postgres://db/x?password=***&sslmode=require"),
            ("https://h/c?access_token=abc", "https://h/c?access_token=***"),
            ("{ postgres: \"me:abc@db/x\" }", "{ postgres: \"me:***@db/x\" }"),
            ("  password: abc", "  password: ***"),
        ];
        assert_eq!(pairs.map(|pair| masked(pair.0)), pairs.map(|pair| pair.1));
        let plain =
            ["postgres://me@db:5432/x", r#"["https://a.org:80/x", "me@a.org"]"#, "a password is needed"];
        assert_eq!(plain.map(masked), plain);
    }
}
