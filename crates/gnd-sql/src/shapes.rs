//! What a text may be to gnd, as far as a pattern that every engine knows can tell.

const MONTH: &str = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ,./-]*";
const WEEKDAY: &str = "(mon|tue|wed|thu|fri|sat|sun)[a-z]*[ ,./-]*";
const CLOCK: &str = "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]";

#[derive(Clone, Copy, Debug)]
pub(crate) enum TextShape {
    /// Holds every text of the next two. PostgreSQL is far slower with a long pattern, so this goes first.
    PerhapsRespelt,
    /// Holds every text that is read as a date, even an ambiguous one, and some others.
    DateLike,
    /// The same, and the truth values: every text that a cell may spell otherwise.
    Respelt,
    /// Of those, the ones that stay as they are. So does any that is no real date. Midnight does not.
    OneSpelling,
    /// Holds every text that is not ordered as a word, and some others.
    QuantityLike,
    /// A number that an engine reads as gnd does, with up to 18 digits and 9 decimals.
    Number,
    /// Of those, the ones that make a cell a number.
    ShortestNumber,
    /// A real date.
    Day,
    /// A real date, perhaps with a time in UTC.
    Instant,
    BeyondAscii,
}

impl TextShape {
    /// `$` stands only for the end of the text.
    pub(crate) fn pattern(self) -> String {
        let date_like = format!(
            "[0-9]{{4}}[./-][0-9]{{1,2}}[./-][0-9]|({WEEKDAY})?({MONTH}[0-9]{{1,2}}[ ,./-]+[0-9]{{2}}|[0-9]{{1,2}}([ ./-]{MONTH}[0-9]{{2}}|[.-][0-9]{{1,2}}[.-][0-9]{{4}}|/[0-9]{{1,2}}/[0-9]{{2}}))"
        );
        let fourth = "0[48]|[2468][048]|[13579][26]";
        let day = format!(
            "(([1-9][0-9]{{3}})-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([0-9]{{2}}({fourth})|({fourth})00)-02-29)"
        );
        let time = "[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]*[1-9])?";
        match self {
            Self::PerhapsRespelt => {
                "(?i)^[^!-~]*([0-9]+[ ./-]|[adfjmnostw][acehopru][bcdegilnprtuvy])".into()
            }
            Self::DateLike => format!("(?i)^[^!-~]*({date_like})"),
            Self::Respelt => format!("(?i)^[^!-~]*(true$|false$|{date_like})"),
            Self::OneSpelling => {
                format!("^(true|false|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}( {time})?)$")
            }
            Self::QuantityLike => "(?i)[0-9]|^[^A-Za-z]*[^\\x01-\\x7f]|^[+-]?inf(inity)?$".into(),
            Self::Number => "^-?[0-9]{1,18}([.][0-9]{1,9})?$".into(),
            Self::ShortestNumber => {
                "^(0|-?[1-9][0-9]{0,17}|-?(0|[1-9][0-9]{0,17})[.][0-9]{0,8}[1-9])$".into()
            }
            Self::Day => format!("^{day}$"),
            Self::Instant => format!("^{day}([ T]{CLOCK}([.][0-9]{{1,6}})?Z?)?$"),
            Self::BeyondAscii => "[^\\x01-\\x7f]".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use gnd_core::cell::{Decimal, Instant, NoDate, Quantity, plain_truth};

    use super::*;

    fn texts() -> Vec<String> {
        let starts = [
            "2024-02-29",
            "1900-12-31 00:00:01.50",
            "2026-04-30T23:59:50Z",
            "31.01.2026",
            "1/31/26",
            "Sat, January 31, 2026",
            "31-JAN-2026 9:30 PM",
            "TRUE",
            "-12.5",
            "1,234.5",
            "+1e3",
            "0.10",
            "7",
            "-Inf",
        ];
        let marks = ["0", "1", "2", "3", "9", " ", "T", "", ":", "/", ".", "-", "\u{a0}", "e", "\n", "−"];
        let mut random = fastrand::Rng::with_seed(10);
        let mutated = |_| {
            let mut text: Vec<String> =
                starts[random.usize(..starts.len())].chars().map(String::from).collect();
            for _ in 0..random.usize(..3) {
                let (at, mark) = (random.usize(..text.len()), marks[random.usize(..marks.len())]);
                text[at] = if random.bool() { mark.into() } else { [mark, &text[at]].concat() };
            }
            text.concat()
        };
        (0..30_000).map(mutated).collect()
    }

    #[verdict::test]
    fn each_shape_holds_what_it_promises(v: &verdict::Verdict) {
        let texts = texts();
        let parted = |shape: TextShape| {
            let pattern = regex::Regex::new(&shape.pattern()).unwrap();
            texts.iter().map(String::as_str).partition::<Vec<&str>, _>(|text| pattern.is_match(text))
        };
        let read = |text: &str| Instant::read(text, None);
        v.p_all("no other text is a date", parted(TextShape::DateLike).1, |text| {
            read(text) == Err(NoDate::Unlike)
        });
        v.p_all("no other is respelt", parted(TextShape::Respelt).1, |text| {
            read(text).is_err() && plain_truth(text).is_none()
        });
        let names = [MONTH, WEEKDAY]
            .into_iter()
            .flat_map(|names| names.split(['(', '|', ')']).filter(|name| name.len() == 3));
        let first = regex::Regex::new(&TextShape::PerhapsRespelt.pattern()).unwrap();
        let respelt = parted(TextShape::Respelt).0.into_iter().chain(names).chain(["false"]);
        v.p_all("the short pattern holds the long one's texts", respelt, |text| first.is_match(text));
        v.p_all("one spelling stays", parted(TextShape::OneSpelling).0, |text| {
            let stays = |instant: Instant| !instant.is_zoned && instant.to_string() == *text;
            text.ends_with(" 00:00:00") || read(text).ok().is_none_or(stays)
        });
        v.p_all("every other text is a word", parted(TextShape::QuantityLike).1, |text| {
            Quantity::of(text, None).is_none()
        });
        v.p_all("a number is one", parted(TextShape::Number).0, |text| Decimal::loose(text).is_some());
        v.p_all("a shortest number is one", parted(TextShape::ShortestNumber).0, |text| {
            Decimal::shortest(text).is_some()
        });
        v.p_all("an instant is one", parted(TextShape::Instant).0, |text| read(text).is_ok());
    }
}
