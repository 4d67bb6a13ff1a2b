//! A table's name in a rule file: parts between dots, of which one that holds a dot is in double quotes.

use crate::dialect::identifier;

/// Each with whether it was in quotes. Any other mark is a part of the name.
pub(super) fn parts(mut name: &str) -> Vec<(String, bool)> {
    let mut parts = Vec::new();
    loop {
        let (part, length) = in_quotes(name).map_or_else(
            || {
                let bare = name.split('.').next().unwrap_or(name);
                ((bare.to_owned(), false), bare.len())
            },
            |inner| ((inner.replace("\"\"", "\""), true), inner.len() + 2),
        );
        parts.push(part);
        match name[length..].strip_prefix('.') {
            Some(rest) => name = rest,
            None => return parts,
        }
    }
}

fn in_quotes(name: &str) -> Option<&str> {
    let (inner, mut end) = (name.strip_prefix('"')?, 0);
    loop {
        end += inner[end..].find('"')?;
        match inner[end + 1..].chars().next() {
            Some('"') => end += 2,
            None | Some('.') => return Some(&inner[..end]),
            Some(_) => return None,
        }
    }
}

pub(super) fn written(parts: &[String]) -> String {
    let part = |part: &String| if part.contains(['.', '"']) { identifier(part) } else { part.clone() };
    parts.iter().map(part).collect::<Vec<_>>().join(".")
}

pub(super) fn in_sql(parts: &[String]) -> String {
    parts.iter().map(|part| identifier(part)).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dot_outside_quotes_parts_a_name() {
        let sql = |name| in_sql(&parts(name).into_iter().map(|part| part.0).collect::<Vec<_>>());
        assert_eq!(
            ["sales.orders", r#""a.b"."c""d""#, r#"x"; drop table y; --"#, r#""a"b.c"#].map(sql),
            [r#""sales"."orders""#, r#""a.b"."c""d""#, r#""x""; drop table y; --""#, r#""""a""b"."c""#]
        );
    }
}
