//! Where the passwords and tokens of a text are. It may not parse, so where an end is unclear the later one is taken.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// How far an `@` is looked for, which bounds the work for each address.
const SEARCHED_BYTES: usize = 8192;

/// The settings that show where the password before them ends.
const SETTINGS: &str = r"(?i-u:host|hostaddr|server|port|dbname|database|user|username|user id|uid|schema|ssl\w*|options|application_name|connect_timeout)";
/// A closing quote, and what YAML, JSON or a sentence has after a value.
const CLOSED: &str = r#"["'`](?:[ \t}\]]*(?:\r|$)|[ \t}\]]*,[ \t]*["']?\w+["']?:[ "'\[{])"#;

#[allow(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?m){}", pattern.replace(r"\w", "[0-9A-Za-z_]"))).expect("the pattern is valid")
}

/// Up to the colon after a user. After the key of a database, the scheme may be missing or mistyped.
static USER: LazyLock<Regex> = LazyLock::new(|| {
    let after_a_key = r#"(?i-u:postgres|trino)\w*["']?(?::\s+|:["']|=| )(?:[>|][-+]?\s+)?["']?"#;
    regex(&format!(r#"(?:{after_a_key})?[\w+:-]*://[^:/\s]*:|{after_a_key}(?:\w+:/)?[^:/\s"'{{\[]*:"#))
});
static ADDRESS_END: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"{CLOSED}|\r|$")));
/// Up to the value of a setting or a key.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let setting = r"(?i-u:password|passwd|pwd|token|secret|[?&;]pass)(?<equals>[ \t]*=)[ \t]*";
    let key =
        r#"(?i-u:password|passwd|pwd|\btoken|access_?token)["']?:(?:[ \t]+(?:[>|][-+]?\s+)?|(?<json>"))"#;
    regex(&format!("{setting}|{key}"))
});
static OTHER_SETTING: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"(?-u:\b){SETTINGS} *=|postgres")));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"\A(?:'(?:[^'\\]|\\.|'')+'|\\"(?:[^"])+"|"(?:[^"\\]|\\.|"")+"|\{[^}]+\})(?:[\s;&,"'`}]|$)"#)
});
static VALUE_END: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(r#"[ &;]+{SETTINGS} *=|{CLOSED}|, +\w+: |, *"\w+":|[ \t]+[ }}\]]*(?:\r|$)|\r|$"#))
});

/// In order, and apart from each other.
pub(super) fn secrets(text: &str) -> Vec<Range<usize>> {
    // Most texts have none of these words, and are spared the compiling of the patterns.
    let lower = text.to_ascii_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let mut found = Vec::new();
    if has_any(&["://", "postgres", "trino"]) {
        found.extend(in_addresses(text));
    }
    if has_any(&["pass", "pwd", "token", "secret"]) {
        found.extend(in_settings(text));
    }
    found.retain(|secret| !secret.is_empty());
    found.sort_by_key(|secret| secret.start);
    found.dedup_by(|next, earlier| {
        let overlaps = next.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(next.end);
        }
        overlaps
    });
    found
}

/// People often leave a password's marks unescaped, so it runs to the last `@`.
fn in_addresses(text: &str) -> Vec<Range<usize>> {
    let password = |user: regex::Match<'_>| {
        let start = user.end();
        let rest = &text[start..text.floor_char_boundary(start + SEARCHED_BYTES)];
        let rest = &rest[..ADDRESS_END.find(rest)?.start()];
        let lower = user.as_str().to_ascii_lowercase();
        let is_a_database = lower.contains("postgres") || lower.contains("trino");
        let port = rest.split(['/', '?', ',', '"', '\'', '`', ' ']).next()?;
        let has_a_port = port.parse::<u16>().is_ok() || lower.contains('[');
        let rest = if has_a_port && !is_a_database { rest.split([' ', '"']).next()? } else { rest };
        // Where the host was forgotten, the password stands in the place of the port.
        let lacks_a_host = is_a_database && !has_a_port && lower.contains("://") && !lower.contains('@');
        // A message may have cut the address short.
        let cut = rest.find('…').filter(|_| !has_a_port);
        Some(start..start + rest.rfind('@').max(cut).or(lacks_a_host.then_some(port.len()))?)
    };
    USER.find_iter(text).filter_map(password).collect()
}

fn in_settings(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(name) = NAME.captures_at(text, from) {
        let whole = name.get_match();
        let start = whole.end() - name.name("json").map_or(0, |quote| quote.len());
        from = start;
        let is_a_secret = match name.name("equals") {
            // With spaces, it may as well be a rule that compares a column.
            Some(equals) => equals.len() == 1 || is_beside_a_setting(text, whole.start()),
            None => !text[start..].starts_with(['{', '[']),
        };
        if is_a_secret {
            // The search starts past the quotes, inside which anything may stand.
            let quoted = QUOTED.find(&text[start..]).map_or(0, |quoted| quoted.len() - 1);
            let after_quotes = text.floor_char_boundary(start + quoted);
            from = VALUE_END.find_at(text, after_quotes).map_or(text.len(), |end| end.start());
            found.push(start..from);
        }
    }
    found
}

fn is_beside_a_setting(text: &str, at: usize) -> bool {
    const NEAR_BYTES: usize = 200;
    let before = &text[text.floor_char_boundary(at.saturating_sub(NEAR_BYTES))..at];
    let after = &text[at..text.floor_char_boundary(at + NEAR_BYTES)];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.lines().next().unwrap_or_default();
    before.trim().is_empty() || OTHER_SETTING.is_match(before) || OTHER_SETTING.is_match(after)
}
