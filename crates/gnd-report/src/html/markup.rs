//! Puts users' text into the page as text.

use std::fmt::{self, Display, Write};

use gnd_core::words::printable;

/// Shared by all drawings. A marker cannot take the colour of its line in every browser.
pub(super) const ARROWHEADS: &str = r#"<svg width="0" height="0" aria-hidden="true"><defs>
<marker id="head-added" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>
<marker id="head-new" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="7" markerHeight="7" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>
<marker id="head-standing" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="7" markerHeight="7" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>
</defs></svg>
"#;

/// Safe in an element and in a quoted attribute.
pub(super) struct Escaped<'a>(pub(super) &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        printable(self.0).chars().try_for_each(|c| match c {
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '&' => out.write_str("&amp;"),
            '"' => out.write_str("&quot;"),
            c => out.write_char(c),
        })
    }
}

/// [`Escaped`] in which what stands in backticks is code.
pub(super) struct Prose<'a>(pub(super) &'a str);

impl Display for Prose<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::message::spans(self.0).try_for_each(|(span, is_code)| match is_code {
            true => write!(out, "<code>{}</code>", Escaped(span)),
            false => Escaped(span).fmt(out),
        })
    }
}

/// How wide a label is in the drawings' fixed-width font, at most.
pub(super) fn label_width(label: &str) -> f64 {
    unicode_width::UnicodeWidthStr::width(&*printable(label)) as f64 * 7.3
}

/// A long name keeps its end, which tells it from its neighbours.
pub(super) fn label(name: &str) -> String {
    match name.char_indices().nth_back(47) {
        Some((start, _)) if start > 0 => format!("…{}", &name[start..]),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!(
            [0, 999, 1000, 52_042, 1_234_567].map(gnd_core::words::grouped),
            ["0", "999", "1,000", "52,042", "1,234,567"]
        );
    }
}
