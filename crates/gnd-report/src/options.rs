/// How much the formats for people show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether passing rules and standing rows are listed too.
    pub verbose: bool,
    /// How many rows of each rule are listed, if not the format's own number.
    pub limit: Option<usize>,
    pub is_coloured: bool,
    /// Of the terminal, if the text goes to one.
    pub width: Option<usize>,
}

impl Options {
    pub(crate) fn rows(self, usual: usize) -> usize {
        self.limit.unwrap_or(if self.verbose { usize::MAX } else { usual })
    }
}
