//! Keeps passwords, and their lengths, out of what is shown.

mod find;

use std::borrow::Cow;
use std::ops::Range;

use crate::Span;

const STARS: &str = "***";
/// dbt's users mark a secret by the name of its variable, and it may be a host or a path too.
static DBT_SECRETS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
    let marked = std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("DBT_ENV_SECRET"));
    marked
        .filter_map(|(_, value)| value.into_string().ok())
        .filter(|value| !value.trim().is_empty())
        .collect()
});

/// `text` with three stars for each password and token in it.
pub fn masked(text: &str) -> Cow<'_, str> {
    DBT_SECRETS.iter().fold(Mask::new(text).text, |text, secret| match text.contains(secret) {
        true => text.replace(secret, STARS).into(),
        false => text,
    })
}

/// A [`masked`] text, which knows where the places of the written one went.
pub(crate) struct Mask<'a> {
    written: &'a str,
    text: Cow<'a, str>,
    /// Each with where its stars start in `text`.
    secrets: Vec<(Range<usize>, usize)>,
}

impl<'a> Mask<'a> {
    pub(crate) fn new(written: &'a str) -> Self {
        let mut text = String::new();
        let mut secrets = Vec::new();
        let mut copied = 0;
        for secret in find::secrets(written) {
            text += &written[copied..secret.start];
            secrets.push((secret.clone(), text.len()));
            text += STARS;
            // The lines after it keep their numbers.
            text.extend(written[secret.clone()].matches(['\n', '\r']));
            copied = secret.end;
        }
        let text = if secrets.is_empty() { written.into() } else { (text + &written[copied..]).into() };
        Self { written, text, secrets }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The last secret that starts before `offset`.
    fn secret_before(&self, offset: usize) -> Option<&(Range<usize>, usize)> {
        self.secrets[..self.secrets.partition_point(|(secret, _)| secret.start < offset)].last()
    }

    /// A span that starts or ends inside a secret covers all its stars.
    pub(crate) fn span(&self, span: Span) -> Span {
        let moved = |offset, inside| match self.secret_before(offset) {
            None => offset,
            Some((secret, stars)) if offset < secret.end => stars + inside,
            Some((secret, stars)) => {
                let line_ends = self.written[secret.clone()].matches(['\n', '\r']).count();
                stars + STARS.len() + line_ends + offset - secret.end
            }
        };
        (moved(span.start, 0)..moved(span.end, STARS.len())).into()
    }

    /// The start of the secret that `span` starts in the middle of.
    pub(crate) fn secret_cut_by(&self, span: Span) -> Option<Span> {
        let (secret, _) = self.secret_before(span.start).filter(|(secret, _)| span.start < secret.end)?;
        Some((secret.start..secret.start).into())
    }

    /// Masks a message about `span`. What it quotes may be cut or unescaped, and so no longer look like a secret.
    pub(crate) fn hide_quotations(&self, message: &str, span: Span) -> String {
        let touched = self.secret_before(span.end.max(span.start + 1)).filter(|(it, _)| span.start < it.end);
        let Some((secret, _)) = touched else { return masked(message).into() };
        let whole = Span::from(span.start.min(secret.start)..span.end.max(secret.end));
        let moved = self.span(whole);
        let written = self.written.get(whole.start..whole.end).unwrap_or_default();
        let shown = self.text.get(moved.start..moved.end).unwrap_or_default();
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let written_letters = letters(written);
        let shown_letters = letters(shown);
        let is_inside = secret.start <= span.start;
        let tells = |quotation: &str| match letters(quotation) {
            none if none.is_empty() => is_inside && written.contains(quotation),
            some if is_inside => written_letters.contains(&some),
            some => written_letters.starts_with(&some) && !shown_letters.starts_with(&some),
        };
        // A secret may hold a backtick, so a quotation is as long as it can be. The YAML parser ends one with `'`.
        let mut hidden = String::new();
        let mut rest = message;
        while let Some((before, after)) = rest.split_once('`') {
            let end =
                after.rmatch_indices(['`', '\'']).map(|found| found.0).find(|&end| tells(&after[..end]));
            hidden.extend([before, "`", if end.is_some() { STARS } else { "" }]);
            rest = &after[end.unwrap_or(0)..];
        }
        masked(&(hidden + rest)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each has `§` in the place of its secret.
    const FORMS: [&str; 17] = [
        "{ postgres: postgres://me:§@db:5432/x }",
        r#"{ postgres: "postgres://me:§@db/x", table: t } # ask me@example.org"#,
        r#"{ postgres: "me:§@db/x" }"#,
        r#"{"postgres":"postgres:/me:§@db/x","table":"t"}"#,
        "https://me:§@host/lake",
        "postgres://db/x?password=§&sslmode=require",
        "https://h/c?access_token=§",
        "host=db password=§ user=me",
        "host = db password = § dbname = x",
        r#"{ postgres: "Host=db;Uid=me;Pwd=§", table: t }"#,
        r#"{ postgres: 'Host=db;PASSWORD=§;Port=1', table: t }"#,
        "{ postgres: host=db password=§, table: t }",
        "{ table: t, postgres: host=db password=§ }",
        "  password: §\r\n  table: t",
        "{ Password: §, table: t }",
        "postgres: >\n  host=db\n  password = §\n",
        "PGPASSWORD=§",
    ];

    #[test]
    fn a_secret_becomes_three_stars_whatever_it_holds() {
        let secrets = ["x", "12", "a b", "p@s/é #", "a&b=c;d", "a://b", "a,b", "a\"b", "a'b c", "a`b"];
        for form in FORMS {
            assert_eq!(
                secrets.map(|secret| masked(&form.replace('§', secret)).into_owned()),
                secrets.map(|_| form.replace('§', STARS))
            );
        }
    }

    #[test]
    fn quotes_hold_what_would_end_a_secret() {
        let pairs = [
            (r"password='a\' user=b' user=me", "password=*** user=me"),
            ("Pwd={a;Port=b};Port=1", "Pwd=***;Port=1"),
            (r#"{"password":"a\", b: c","table":"t"}"#, r#"{"password":***,"table":"t"}"#),
            ("password='a\nb' user=me", "password=***\n user=me"),
            ("no file `https://me:a@b/c…`", "no file `https://me:***…`"),
            ("postgres://me:word/x", "postgres://me:***/x"),
        ];
        assert_eq!(pairs.map(|pair| masked(pair.0)), pairs.map(|pair| pair.1));
    }

    #[test]
    fn a_message_quotes_no_piece_of_a_secret() {
        let mask = Mask::new("{ postgres: postgres://me:a,%b`c@db/x }");
        let piece = Span::from(28..37);
        let messages = ["unknown key `%b`c@db/x`; try `table`", "unexpected character: `%'"];
        assert_eq!(
            messages.map(|message| mask.hide_quotations(message, piece)),
            ["unknown key `***`; try `table`", "unexpected character: `***'"]
        );
    }

    #[test]
    fn nothing_else_is_starred() {
        let plain = [
            "postgres://me@db:5432/x",
            "postgres://[::1]:5432,other:5433/x",
            r#"["https://a.org:80/x", "me@a.org"]"#,
            "a password is needed",
            "r: { in: t, check: reset_token = password and a > 0 }",
            "password: { in: users, required: hash }",
        ];
        assert_eq!(plain.map(masked), plain);
    }
}
