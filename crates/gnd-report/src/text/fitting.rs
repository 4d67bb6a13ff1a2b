//! Keeps the lines of a rule file's text within the terminal.

use std::io;

use anstyle::Style;
use gnd_core::words::{loggable, printable};
use gnd_engine::Cause;
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::UnicodeWidthStr;

use super::TextPage;
use super::next::NextStep;
use super::style::{FAINT, LABEL, PLACE, PLAIN};
use super::table::{MEASURED_ROWS, aligned, cells, measured};
use crate::rows::Row;
use crate::{Verdict, message};

const WIDEST: usize = 120;
const NARROWEST: usize = 30;

impl TextPage<'_> {
    fn width(&self) -> usize {
        self.options.width.unwrap_or(WIDEST).clamp(NARROWEST, WIDEST)
    }

    /// The label is never broken, since it may be a place for an editor to open. Later lines are indented further.
    pub(super) fn wrapped(
        &mut self,
        indent: usize,
        label: (Style, &str),
        text: (Style, &str),
    ) -> io::Result<()> {
        let margin = " ".repeat(indent);
        let start = format!("{margin}{}", loggable(label.1));
        let hanging = format!("{margin}    ");
        // Other crates switch on features that would break a line inside a path.
        let options = textwrap::Options::new(self.width())
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        let words = loggable(text.1);
        let lines = textwrap::wrap(&words, options.initial_indent(&start).subsequent_indent(&hanging));
        for (at, line) in lines.iter().enumerate() {
            match line.strip_prefix(&start).filter(|_| at == 0) {
                Some("") => self.styled(&[(label.0, start.trim_end())])?,
                Some(rest) => self.styled(&[(label.0, &start), (text.0, rest)])?,
                None => self.styled(&[(text.0, line)])?,
            }
        }
        Ok(())
    }

    /// A long command is broken as a shell allows.
    pub(super) fn next_step(&mut self, NextStep { command, purpose }: &NextStep) -> io::Result<()> {
        let mut is_quoted = false;
        let mut previous = ' ';
        let words = command.split(|c: char| {
            is_quoted ^= c == '\'' && (is_quoted || previous != '\\');
            previous = c;
            c == ' ' && !is_quoted
        });
        let mut label = "  next:";
        let mut line = String::new();
        for word in words {
            if !line.is_empty() && label.len() + line.width() + printable(word).width() + 3 > self.width() {
                self.styled(&[(LABEL, label), (PLAIN, &std::mem::take(&mut line)), (PLAIN, " \\")])?;
                label = "       ";
            }
            line += &format!(" {word}");
        }
        let comment = format!("  # {purpose}");
        let has_room = label.len() + line.width() + comment.len() <= self.width();
        self.styled(&[(LABEL, label), (PLAIN, &line), (FAINT, if has_room { &comment } else { "" })])
    }

    /// Rows stand in columns where those fit, and else in words.
    pub(super) fn fitted_rows<'a>(
        &mut self,
        verdict: &Verdict,
        rows: impl Iterator<Item = Row<'a>>,
    ) -> io::Result<()> {
        let mut rows = rows.peekable();
        while let Some(&first) = rows.peek() {
            let mut alike = std::iter::from_fn(|| rows.next_if(|row| row.headings() == first.headings()));
            if first.is_an_edge() || first.headings().is_empty() {
                alike.try_for_each(|row| self.in_words(verdict, row))?;
                continue;
            }
            let start: Vec<_> = alike.by_ref().take(MEASURED_ROWS).map(|row| (row, cells(row))).collect();
            let names = first.headings().iter().map(|(name, _)| printable(name).into_owned());
            let header = Vec::from_iter([String::new()].into_iter().chain(names).map(|name| (name, false)));
            let columns = measured(start.iter().map(|(_, cells)| cells).chain([&header]));
            let header = aligned(&header, &columns).concat();
            // Its two last spaces make up for the margin.
            let fits = header.width() <= self.width();
            if fits {
                self.styled(&[(PLAIN, "  "), (FAINT, header.trim_end())])?;
            }
            for (row, cells) in start.into_iter().chain(alike.map(|row| (row, cells(row)))) {
                let cells = aligned(&cells, &columns);
                let values = cells[1..].concat();
                let width = cells[0].width() + values.width();
                let remark = row.remark();
                if !fits || width > self.width() {
                    self.in_words(verdict, row)?;
                } else if !remark.is_empty() && 2 + width + printable(&remark).width() <= self.width() {
                    self.styled(&[(PLAIN, "  "), (PLACE, &cells[0]), (PLAIN, &values), (FAINT, &remark)])?;
                } else {
                    self.styled(&[(PLAIN, "  "), (PLACE, &cells[0]), (PLAIN, values.trim_end())])?;
                    self.below(&remark)?;
                }
            }
        }
        Ok(())
    }

    fn in_words(&mut self, verdict: &Verdict, row: Row<'_>) -> io::Result<()> {
        let place = row.place().map(|(file, line)| format!("{file}:{line}  ")).unwrap_or_default();
        let cells = Vec::from_iter(row.cells().into_iter().map(|(cell, _)| cell));
        let named = row.headings().iter().zip(&cells).map(|((name, _), cell)| format!("{name}={cell}"));
        let words = match row.headings() {
            [] => row.words(),
            _ if row.is_an_edge() => cells.join(if verdict.is_about_code { " imports " } else { " -> " }),
            _ => Vec::from_iter(named).join(", "),
        };
        self.wrapped(2, (PLACE, &place), (PLAIN, &words))?;
        match row.culprit.map(|culprit| &culprit.cause) {
            Some(Cause::Loop { cycle, .. }) if !self.options.verbose => {
                self.below(&message::cycle(cycle, row.pool()))
            }
            _ => self.below(&row.remark()),
        }
    }

    fn below(&mut self, remark: &str) -> io::Result<()> {
        if remark.is_empty() { Ok(()) } else { self.wrapped(4, (FAINT, ""), (FAINT, remark)) }
    }
}
