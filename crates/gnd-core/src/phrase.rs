use std::fmt::{Display, Write};

use crate::Value;

/// A sentence with holes for the cells of a row, such as `{0} imports {1}`.
#[derive(Clone, Debug, Default)]
pub struct Phrase(Vec<Fragment>);

#[derive(Clone, Debug)]
enum Fragment {
    Words(String),
    Cell(usize),
    /// A text that is words already, and so is neither quoted nor cut.
    Verbatim(usize),
    /// Words and a cell, or nothing if the cell is null.
    IfPresent(&'static str, usize),
}

impl Phrase {
    pub fn words(mut self, words: impl Into<String>) -> Self {
        self.0.push(Fragment::Words(words.into()));
        self
    }

    pub fn cell(mut self, column: usize) -> Self {
        self.0.push(Fragment::Cell(column));
        self
    }

    pub fn verbatim(mut self, column: usize) -> Self {
        self.0.push(Fragment::Verbatim(column));
        self
    }

    pub fn code(self, column: usize) -> Self {
        self.words("`").verbatim(column).words("`")
    }

    pub fn if_present(mut self, words: &'static str, column: usize) -> Self {
        self.0.push(Fragment::IfPresent(words, column));
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// Closes the holes for which `words` gives something to say instead.
    pub fn with_words_for(mut self, words: impl Fn(usize) -> Option<String>) -> Self {
        for piece in &mut self.0 {
            if let Fragment::Cell(column) = *piece
                && let Some(words) = words(column)
            {
                *piece = Fragment::Words(words);
            }
        }
        self
    }

    /// Leaves out the cells of a row that are [optional](Self::if_present) and null. `shown` is told whether
    /// a cell is [verbatim](Self::verbatim).
    pub fn fill_row<T: Display>(
        &self,
        cell: impl Fn(usize) -> Value,
        shown: impl Fn(Value, bool) -> T,
    ) -> String {
        self.filled(
            |column, is_verbatim| shown(cell(column), is_verbatim),
            |column| cell(column) != Value::NULL,
        )
    }

    pub fn fill<T: Display>(&self, cell: impl Fn(usize) -> T) -> String {
        self.filled(|column, _| cell(column), |_| true)
    }

    fn filled<T: Display>(
        &self,
        cell: impl Fn(usize, bool) -> T,
        is_present: impl Fn(usize) -> bool,
    ) -> String {
        let mut sentence = String::new();
        for piece in &self.0 {
            match piece {
                Fragment::Words(words) => sentence.push_str(words),
                Fragment::Cell(column) => _ = write!(sentence, "{}", cell(*column, false)),
                Fragment::Verbatim(column) => _ = write!(sentence, "{}", cell(*column, true)),
                Fragment::IfPresent(words, column) if is_present(*column) => {
                    _ = write!(sentence, "{words}{}", cell(*column, false))
                }
                Fragment::IfPresent(..) => {}
            }
        }
        sentence
    }
}
