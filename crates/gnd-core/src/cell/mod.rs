//! What the cells of a rule file's tables mean: decimals, dates and truth values in their many spellings.

mod decimal;
mod exact;
mod instant;
mod packed;

pub use decimal::Decimal;
pub use exact::Exact;
pub use instant::{DateFormat, Instant, NoDate, starts_with_another_word};

/// `true` or `false`, in any letter case.
#[inline]
pub fn plain_truth(text: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find(|(word, _)| text.eq_ignore_ascii_case(word))
        .map(|it| it.1)
}

/// Any usual spelling of a truth value.
pub fn loose_truth(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 5]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    let truth = is_among(["true", "t", "yes", "y", "1"]);
    (truth || is_among(["false", "f", "no", "n", "0"])).then_some(truth)
}

/// Column names match whatever their letter case and surrounding spaces.
pub fn column_key(name: &str) -> String {
    name.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').to_lowercase()
}
