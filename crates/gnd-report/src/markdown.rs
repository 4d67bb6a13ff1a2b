//! A comment on a pull request, or a job summary.

use std::fmt::Write as _;
use std::io::{self, Write};

use gnd_core::words::{counted, printable, shortened};
use gnd_engine::Status;

use crate::entry::Gravity;
use crate::rows::{Row, novelty_word};
use crate::{Judgement, Options, Report, RunOutcome, Verdict, message};

/// GitHub refuses a comment of more than 65,536 characters. The rest is room for the last lines.
pub const MAX_BYTES: usize = 64_000;
const SHOWN_ROWS: usize = 10;
const PROSE_CHARS: usize = 1000;

pub(crate) fn write(report: &Report, options: Options, out: &mut dyn Write) -> io::Result<()> {
    // No row takes fewer than eight bytes.
    let mut limit = options.rows(SHOWN_ROWS).min(MAX_BYTES / 8);
    loop {
        let page =
            MarkdownPage { report, options, limit, text: String::new(), is_full: false, lacks_news: false }
                .filled();
        if !page.lacks_news || limit <= 1 {
            return out.write_all(page.text.as_bytes());
        }
        limit = limit * 2 / 3;
    }
}

struct MarkdownPage<'a> {
    report: &'a Report,
    options: Options,
    limit: usize,
    text: String,
    is_full: bool,
    /// Whether a rule found no room, and had rows to show.
    lacks_news: bool,
}

impl MarkdownPage<'_> {
    /// Returns whether the piece fitted. After one that did not, none does.
    fn add(&mut self, piece: impl FnOnce(&Self) -> String) -> bool {
        let piece = (!self.is_full).then(|| piece(self)).filter(|it| self.text.len() + it.len() <= MAX_BYTES);
        self.is_full = piece.is_none();
        piece.map(|piece| self.text += &piece).is_some()
    }

    fn filled(mut self) -> Self {
        let report = self.report;
        let sign = if report.outcome() == RunOutcome::Accepted { "✅" } else { "❌" };
        self.text = format!("## {sign} {}: {}\n\n", report.tool(), prose(&report.title()));
        report.judgement().into_iter().for_each(|judgement| _ = self.add(|page| page.counts(judgement)));
        let mut issues_left_out = 0;
        for entry in report.troubles() {
            let place = code(&format!("{}:{}", report.rooted(entry.file), entry.line));
            // Warnings must not crowd the verdicts out.
            let fits = self.text.len() < MAX_BYTES / 4
                && self.add(|_| format!("**{}** {place}: {}\n\n", entry.grade, prose(&entry.message)));
            issues_left_out += usize::from(!fits);
        }
        if issues_left_out > 0 {
            _ = write!(self.text, "Errors and warnings not shown: {issues_left_out}.\n\n");
        }
        let Some(judgement) = report.judgement() else { return self };
        let (mut rules, mut rows) = (0, 0);
        let (passed, others): (Vec<_>, Vec<_>) = (report.by_urgency(judgement).into_iter().map(|(_, it)| it))
            .partition(|it| report.level(it).is_none() && it.finding.status == Status::Held);
        for verdict in others {
            if !self.add(|page| page.verdict(verdict, judgement)) {
                self.lacks_news |= self.options.verbose || report.level(verdict) != Some(Gravity::Standing);
                (rules, rows) = (rules + 1, rows + verdict.tally().fresh + verdict.tally().standing);
            }
        }
        if rules > 0 {
            let (rules, rows) = (counted(rules, "more rule", "more rules"), counted(rows, "row", "rows"));
            _ = writeln!(self.text, "Not shown, for lack of room: {rules} that did not pass, with {rows}.");
        } else if !passed.is_empty() {
            let headline = |verdict: &Verdict| prose(&message::headline(verdict, &judgement.pool));
            let items = passed.iter().map(|it| format!("- {}: {}\n", code(it.rule.name()), headline(it)));
            let count = counted(passed.len(), "rule holds", "rules hold");
            let items = items.collect::<String>();
            if self.text.len() + items.len() < MAX_BYTES {
                _ = writeln!(self.text, "<details><summary>{count}</summary>\n\n{items}\n</details>");
            }
        }
        self
    }

    fn counts(&self, judgement: &Judgement) -> String {
        let counts = judgement.counts().each().map(|(grade, count)| format!("{count} {}", grade.word()));
        let mut text = format!("Rules: {}.", counts.join(", "));
        if let Some(baseline) = &judgement.baseline {
            let (keys, base) = (judgement.key_counts(), code(&baseline.population));
            let crate::report::KeyCounts { new, standing, .. } = keys;
            let resolved = judgement.mended();
            _ = write!(text, " Against {base}: **{new} new**, {standing} standing, {resolved} resolved.");
        }
        if let Some(redaction) = self.report.redaction_line() {
            _ = write!(text, " Redaction {}.", prose(&redaction));
        }
        text + "\n\n"
    }

    fn verdict(&self, verdict: &Verdict, judgement: &Judgement) -> String {
        let sign = match self.report.level(verdict) {
            Some(Gravity::Error) => "❌",
            Some(Gravity::Warning) | None => "⚠️",
            Some(Gravity::Standing) => "➖",
        };
        let headline = self.report.headline(verdict, &judgement.pool);
        if self.report.is_only_known(verdict) && !self.options.verbose {
            return format!("{sign} {}: {}\n\n", code(verdict.rule.name()), prose(&headline));
        }
        let mut text = format!("### {sign} {} ({})\n\n", code(verdict.rule.name()), verdict.marks());
        let mut paragraph = |label: &str, words: &str| _ = write!(text, "**{label}:** {}\n\n", prose(words));
        paragraph(if self.report.request.is_rule_file { "Found" } else { "Rule" }, &headline);
        verdict
            .rule
            .remedy
            .iter()
            .filter(|_| verdict.is_broken())
            .for_each(|remedy| paragraph("Remedy", remedy.trim_end()));
        message::notes(verdict, &judgement.pool)
            .iter()
            .for_each(|(label, note)| paragraph(&capitalised(label), note));
        message::undecided_besides(verdict).iter().for_each(|why| paragraph("Note", why));

        let shown = verdict.shown(self.limit, self.options);
        let fresh: Vec<Row<'_>> = verdict.fresh_rows(judgement).take(shown.fresh).collect();
        let standing: Vec<Row<'_>> = verdict.standing_rows(judgement).take(shown.standing).collect();
        for rows in
            [fresh, standing].iter().flat_map(|rows| rows.chunk_by(|a, b| a.headings() == b.headings()))
        {
            text += &self.table(rows);
        }
        verdict.left_out(shown).iter().for_each(|rest| _ = write!(text, "_{}._\n\n", capitalised(rest)));
        text
    }

    fn table(&self, rows: &[Row<'_>]) -> String {
        let remarks: Vec<String> = rows.iter().map(|row| row.remark()).collect();
        let has_remarks = remarks.iter().any(|remark| !remark.is_empty());
        let mut headings = vec![format!("{} at", novelty_word(rows[0].novelty)).trim_start().to_owned()];
        match rows[0].headings() {
            [] => headings.push("row".into()),
            named => headings.extend(named.iter().map(|(name, _)| prose(name))),
        }
        headings.extend(has_remarks.then(|| "remark".into()));
        let mut text = format!("| {} |\n|{}\n", headings.join(" | "), "---|".repeat(headings.len()));
        for (row, remark) in rows.iter().zip(remarks) {
            let place = row.place().map(|(file, line)| code(&format!("{}:{line}", self.report.rooted(file))));
            let mut cells = vec![place.unwrap_or_default()];
            cells.extend(row.cells().iter().map(|(cell, _)| prose(cell)));
            cells.extend(has_remarks.then(|| prose(&remark)));
            _ = writeln!(text, "| {} |", cells.join(" | "));
        }
        text + "\n"
    }
}

fn capitalised(own_words: &str) -> String {
    own_words[..1].to_uppercase() + &own_words[1..]
}

/// In code, GitHub makes no link, mention or emoji.
pub fn code(text: &str) -> String {
    let text = printable(&shortened(text, PROSE_CHARS)).into_owned();
    let has_a_tag = text.split('<').skip(1).any(|after| !after.starts_with([' ', '=']));
    if !has_a_tag && !text.contains(['`', '|', '&', '\\']) && !text.trim().is_empty() {
        return format!("`{text}`");
    }
    // A code span cannot hold these alike in every place and every parser. Inside a tag, Markdown still applies.
    let escape = |c: char| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.into() };
    format!("<code>{}</code>", text.chars().map(escape).collect::<String>())
}

/// Words that Markdown could act on become code, as does what stands in backticks. It must not start a line.
pub fn prose(text: &str) -> String {
    let text = printable(&shortened(text, PROSE_CHARS)).into_owned();

    let mut prose = String::new();
    for (piece, is_code) in message::spans(&text) {
        let next =
            if is_code { code(piece) } else { piece.split(' ').map(word).collect::<Vec<_>>().join(" ") };
        // Two spans that touch would be read as one.
        if prose.ends_with('`') && next.starts_with('`') {
            prose.push(' ');
        }
        prose += &next;
    }
    prose
}

fn word(word: &str) -> String {
    let rest = word.trim_start_matches(['(', '"']);
    let inner = rest.trim_end_matches(|c| "\".,;:?!".contains(c) || c == ')' && !rest.contains('('));
    // Between two letters or digits, these mean nothing.
    let is_plain =
        inner.split(['_', '-', '\'']).all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric));
    match inner {
        "->" => word.replace("->", "→"),
        ">" | "<" | "|" | "=" | ">=" | "<=" => {
            word.replace('<', "&lt;").replace('>', "&gt;").replace('|', "&#124;")
        }
        _ if is_plain || inner.is_empty() || inner.parse::<f64>().is_ok() => word.into(),
        _ => format!("{}{}{}", &word[..word.len() - rest.len()], code(inner), &rest[inner.len()..]),
    }
}
