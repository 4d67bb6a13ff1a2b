use std::fmt::{Display, Write};

use crate::Value;

/// A sentence with holes for the cells of a row, such as `{0} imports {1}`.
#[derive(Clone, Debug, Default)]
pub struct Phrase(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Words(String),
    Cell(usize),
    /// Words and a cell, or nothing if the cell is null.
    IfPresent(&'static str, usize),
}

impl Phrase {
    pub fn words(mut self, words: impl Into<String>) -> Self {
        self.0.push(Piece::Words(words.into()));
        self
    }

    pub fn cell(mut self, column: usize) -> Self {
        self.0.push(Piece::Cell(column));
        self
    }

    pub fn if_present(mut self, words: &'static str, column: usize) -> Self {
        self.0.push(Piece::IfPresent(words, column));
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// Closes the holes for which `words` gives something to say instead.
    pub fn with_words_for(mut self, words: impl Fn(usize) -> Option<String>) -> Self {
        for piece in &mut self.0 {
            if let Piece::Cell(column) = *piece
                && let Some(words) = words(column)
            {
                *piece = Piece::Words(words);
            }
        }
        self
    }

    /// Leaves out the cells of a row that are [optional](Self::if_present) and null.
    pub fn fill_row<T: Display>(&self, cell: impl Fn(usize) -> Value, shown: impl Fn(Value) -> T) -> String {
        self.filled(|column| shown(cell(column)), |column| cell(column) != Value::NULL)
    }

    pub fn fill<T: Display>(&self, cell: impl Fn(usize) -> T) -> String {
        self.filled(cell, |_| true)
    }

    fn filled<T: Display>(&self, cell: impl Fn(usize) -> T, is_present: impl Fn(usize) -> bool) -> String {
        let mut sentence = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Words(words) => sentence.push_str(words),
                Piece::Cell(column) => _ = write!(sentence, "{}", cell(*column)),
                Piece::IfPresent(words, column) if is_present(*column) => {
                    _ = write!(sentence, "{words}{}", cell(*column))
                }
                Piece::IfPresent(..) => {}
            }
        }
        sentence
    }
}
