//! What the cells of a rule file's tables mean: decimals, dates and truth values in their many spellings.

mod amount;
mod decimal;
mod duration;
mod exact;
mod instant;
mod packed;
mod quantity;
mod sum;

pub use amount::{Amount, Mark, is_a_currency_sign};
pub use decimal::Decimal;
pub use duration::Duration;
pub use exact::Exact;
pub use instant::{DateFormat, DayOrder, Instant, NoDate, starts_with_another_word};
pub use quantity::{Quantity, infinity};
pub use sum::Sum;

/// What a spreadsheet shows in place of a value, and what a database dumps for null.
pub fn is_error_marker(text: &str) -> bool {
    const ERRORS: &str = "#N/A #DIV/0! #NUM! #REF! #VALUE! #NAME? #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! \
        #BUSY! #UNKNOWN! #PYTHON! #GETTING_DATA #ERROR! \
        #NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #NOMBRE! #NUL! #N/D #¡REF! #¡DIV/0! #¡VALOR! #¡NUM! #¡NULO! #¿NOMBRE? \
        #VALOR! #NOME? #NÚM! #NULO! #VALORE! #RIF! #N/B #WAARDE! #VERW! #NAAM? #GETAL! #DEEL/0! \
        #Н/Д #ЗНАЧ! #ССЫЛКА! #ДЕЛ/0! #ИМЯ? #ЧИСЛО!";
    // LibreOffice numbers some of its errors.
    let is_numbered =
        text.strip_prefix("Err:5").is_some_and(|rest| rest.len() == 2 && rest.parse::<u8>().is_ok());
    text == "\\N" || text.starts_with('#') && ERRORS.split(' ').any(|error| error == text) || is_numbered
}

/// What programs write where they have no value, though among words it may be one.
pub fn is_placeholder(text: &str) -> bool {
    ["NULL", "Null", "null", "NA", "N/A", "n/a", "<NA>", "None", "nan", "NaN", "NaT"].contains(&text)
}

/// Whether it is an error or a placeholder, and so is missing in some columns.
pub fn may_mean_missing(text: &str) -> bool {
    is_placeholder(text) || is_error_marker(text)
}

/// `true` or `false`, in any letter case.
#[inline]
pub fn plain_truth(text: &str) -> Option<bool> {
    let words = [("true", true), ("false", false)];
    words.into_iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|it| it.1)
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
