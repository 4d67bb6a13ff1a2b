//! One page that needs no network. Only its rows need a script.

mod layers;
mod loops;
mod markup;
mod row_data;

use std::io::{self, Write};

use gnd_core::words::{grouped, tallied};
use gnd_engine::Status;

use self::markup::{Escaped, Prose};
use crate::entry::Gravity;
use crate::rows::{self, Tally};
use crate::text::next::{self, NextStep};
use crate::{Escape, Judgement, Options, Report, RunOutcome, Verdict, defused, message};

/// More would make a browser slow to open the page.
const MAX_ROWS: usize = 250_000;

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let conclusion = report.conclusion();
    let outcome = report.outcome();
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{tool}: {title}</title>
<style>
{style}</style>
</head>
<body class="{tone}">
<header>
<h1><span class="outcome">{word}:</span> {sentence}</h1>
"#,
        tool = report.tool(),
        title = Escaped(&conclusion.to_string()),
        word = conclusion.word,
        sentence = Prose(&conclusion.sentence),
        style = include_str!("report.css"),
        tone = if outcome == RunOutcome::Accepted { "accepted" } else { "refused" },
    )?;
    inputs(report, out)?;
    writeln!(out, "</header>\n<main>")?;
    troubles(report, out)?;
    if let Some(judgement) = report.judgement() {
        HtmlPage { report, judgement, out }.write()?;
    }
    let footer = format!("Made by gnd {}, which exited {}.", env!("CARGO_PKG_VERSION"), outcome.exit_code());
    writeln!(out, "</main>\n<footer>{footer}</footer>\n</body>\n</html>")
}

fn inputs(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (request, redaction) = (&report.request, report.redaction_line());
    let inputs = [
        ("Rules", Some(report.rooted(&request.model))),
        ("Facts", request.population.as_deref().filter(|_| request.names_population)),
        ("Baseline", report.judgement().and_then(|it| Some(&it.baseline.as_ref()?.population[..]))),
        ("Redaction", redaction.as_deref()),
    ];
    write!(out, r#"<p class="inputs">"#)?;
    for (label, input) in inputs {
        input.map_or(Ok(()), |input| write!(out, "<span>{label} <code>{}</code></span> ", Escaped(input)))?;
    }
    writeln!(out, "</p>")
}

fn counts(judgement: &Judgement, out: &mut dyn Write) -> io::Result<()> {
    let mut group = |label: &str, counts: &[(&str, usize)]| {
        write!(out, r#"<div class="counts"><h2>{label}</h2><dl>"#)?;
        for &(name, count) in counts {
            // A rule whose violations are all known has the verdict `fail`, and fails nothing.
            let class = if count == 0 {
                "none"
            } else if name == "fail" {
                ""
            } else {
                name
            };
            write!(out, r#"<div class="{class}"><dt>{name}</dt><dd>{}</dd></div>"#, grouped(count))?;
        }
        writeln!(out, "</dl></div>")
    };
    if judgement.baseline.is_some() {
        let keys = judgement.key_counts();
        group("Violations", &[("new", keys.new), ("known", keys.standing), ("mended", judgement.mended())])?;
    }
    group("Rules", &judgement.counts().each().map(|(grade, count)| (grade.word(), count)))
}

fn troubles(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let troubles = report.troubles();
    if troubles.is_empty() {
        return Ok(());
    }
    writeln!(out, r#"<h2>Problems with the inputs</h2><ul class="card troubles">"#)?;
    for entry in troubles {
        let (grade, file, line) = (entry.grade, Escaped(report.rooted(entry.file)), entry.line);
        let message = Prose(&entry.message);
        writeln!(
            out,
            r#"<li><span class="badge {grade}">{grade}</span> <code>{file}:{line}</code> {message}</li>"#
        )?;
    }
    writeln!(out, "</ul>")
}

struct HtmlPage<'a> {
    report: &'a Report,
    judgement: &'a Judgement,
    out: &'a mut dyn Write,
}

impl HtmlPage<'_> {
    fn write(&mut self) -> io::Result<()> {
        let verdicts = self.report.by_urgency(self.judgement);
        let quotas = rows::quotas(self.judgement, MAX_ROWS);

        let has_rows = quotas.iter().any(|quota| quota.fresh + quota.standing > 0);
        if has_rows {
            self.filters()?;
        }
        for &(at, verdict) in &verdicts {
            if self.has_section(verdict) {
                self.section(at, verdict, quotas[at])?;
            }
        }
        counts(self.judgement, self.out)?;
        self.overview(&verdicts)?;
        self.facts()?;
        if has_rows {
            write!(self.out, "{}<script type=\"application/json\" id=\"rows\">", markup::ARROWHEADS)?;
            defused(self.out, Escape::Json, |out| {
                row_data::write(self.report, self.judgement, &quotas, out)
            })?;
            let script = concat!(include_str!("rows.js"), include_str!("drawings.js"));
            writeln!(self.out, "</script>\n<script type=\"module\">\n{}</script>", script)?;
        }
        Ok(())
    }

    fn has_section(&self, verdict: &Verdict) -> bool {
        self.report.level(verdict).is_some() || verdict.finding.status != Status::Held
    }

    fn tone(&self, verdict: &Verdict) -> &'static str {
        match self.report.level(verdict) {
            Some(Gravity::Error) => "error",
            Some(Gravity::Standing) => "standing",
            None if verdict.finding.status == Status::Held => "pass",
            Some(Gravity::Warning) | None => "warning",
        }
    }

    fn badge(&self, verdict: &Verdict) -> String {
        let words = match self.report.level(verdict) {
            Some(Gravity::Standing) => "known",
            _ if verdict.is_broken() && verdict.violations().fresh == 0 => "unchecked",
            Some(Gravity::Warning) if verdict.is_broken() => "advisory",
            _ => verdict.grade().word(),
        };
        format!(r#"<span class="badge {}">{words}</span>"#, self.tone(verdict))
    }

    fn overview(&mut self, verdicts: &[(usize, &Verdict)]) -> io::Result<()> {
        let has_base = self.judgement.baseline.is_some();
        let aggregates =
            if has_base { &["New", "Known", "Subjects"][..] } else { &["Violations", "Subjects"] };
        let aggregates: String =
            aggregates.iter().map(|name| format!(r#"<th class="number">{name}</th>"#)).collect();
        writeln!(
            self.out,
            r#"<div class="card scrolls"><table class="overview" aria-label="Rules"><thead><tr><th>Verdict</th><th>Rule</th><th>Demands</th>{aggregates}</tr></thead><tbody>"#
        )?;
        for &(at, verdict) in verdicts {
            let (name, Tally { fresh, standing }) = (Escaped(verdict.rule.name()), verdict.violations());
            let link = format!(r##"<a href="#rule-{at}">{name}</a>"##);
            let name = if self.has_section(verdict) { link } else { name.to_string() };
            let (badge, statement) = (self.badge(verdict), Prose(&verdict.rule.statement));
            write!(self.out, r#"<tr><td>{badge}</td><th scope="row">{name}</th><td>{statement}</td>"#)?;
            let known = has_base.then_some((standing, ""));
            let class = if self.tone(verdict) == "error" { " new" } else { "" };
            let aggregates = [Some((fresh, class)), known, Some((verdict.finding.subjects, ""))];
            for (count, class) in aggregates.into_iter().flatten() {
                let class_name = if count == 0 { " none" } else { class };
                write!(self.out, r#"<td class="number{}">{}</td>"#, class_name, grouped(count))?;
            }
            writeln!(self.out, "</tr>")?;
        }
        writeln!(self.out, "</tbody></table></div>")
    }

    fn filters(&mut self) -> io::Result<()> {
        write!(self.out, r#"<form id="filters" role="search" autocomplete="off">"#)?;
        if self.judgement.baseline.is_some() {
            write!(self.out, r#"<div class="choices" role="radiogroup" aria-label="Rows to show">"#)?;
            for (value, label, state) in
                [("", "All", " checked"), ("new", "New", ""), ("standing", "Known", "")]
            {
                write!(
                    self.out,
                    r#"<label><input type="radio" name="novelty" value="{value}"{state}>{label}</label>"#
                )?;
            }
            write!(self.out, "</div>")?;
        }
        writeln!(
            self.out,
            r#"<input type="search" name="words" aria-label="Filter rows" placeholder="Filter: text, column=value or file.py"><output id="total"></output></form>
<noscript><p>The rows need JavaScript. <code>--format csv</code> lists them too.</p></noscript>"#
        )
    }

    fn section(&mut self, at: usize, verdict: &Verdict, quota: Tally) -> io::Result<()> {
        let (badge, name, pool) = (self.badge(verdict), Escaped(verdict.rule.name()), &self.judgement.pool);
        let (file, line) = self.report.place_of(&verdict.rule);
        let file = Escaped(self.report.rooted(file));
        writeln!(
            self.out,
            r#"<section class="card rule" id="rule-{at}" data-tone="{}"><h2>{badge} {name} <small>{file}:{line}</small></h2><p>{}</p>"#,
            self.tone(verdict),
            Prose(&self.headline(verdict))
        )?;
        let remedy = verdict
            .rule
            .remedy
            .iter()
            .filter(|_| verdict.is_broken())
            .map(|remedy| ("remedy", remedy.trim_end().to_owned()));
        let besides = message::undecided_besides(verdict).map(|why| ("note", why));
        for (label, note) in remedy.chain(message::notes(verdict, pool)).chain(besides) {
            writeln!(self.out, r#"<p class="note"><b>{label}:</b> {}</p>"#, Prose(&note))?;
        }
        if let Some(NextStep { command, purpose }) =
            next::step(self.report, verdict, Options::default()).filter(|_| !verdict.is_broken())
        {
            writeln!(
                self.out,
                r#"<p class="note"><b>next:</b> <code>{}</code> {purpose}.</p>"#,
                Escaped(&command)
            )?;
        }
        if quota.fresh + quota.standing > 0 {
            writeln!(self.out, r#"<div class="rows" data-rule="{at}"></div>"#)?;
        }
        if let Some(rest) = verdict.left_out(quota) {
            writeln!(self.out, r#"<p class="note">{rest}; <code>--format csv</code> lists every row.</p>"#)?;
        }
        layers::draw(verdict, self.judgement, self.out)?;
        loops::draw_culprits(verdict, self.judgement, self.out)?;
        loops::draw_groups(verdict, self.judgement, self.out)?;
        writeln!(self.out, "</section>")
    }

    /// The page has room to say what a rule demands, even if nothing about it is new.
    fn headline(&self, verdict: &Verdict) -> String {
        let headline = self.report.headline(verdict, &self.judgement.pool);
        if self.report.is_only_known(verdict) {
            format!("{}; {headline}", verdict.rule.statement)
        } else {
            headline
        }
    }

    fn facts(&mut self) -> io::Result<()> {
        writeln!(self.out, r#"<h2>Facts that were read</h2><ul class="card facts">"#)?;
        for coverage in &self.judgement.coverage {
            let rows = tallied(coverage.facts, "row", "rows");
            let partial = (!coverage.is_complete).then_some("not declared to be complete");
            let given = coverage.details.iter().map(String::as_str);
            let details: Vec<&str> = [&rows[..]].into_iter().chain(given).chain(partial).collect();
            let name = Escaped(&coverage.name);
            writeln!(self.out, "<li><b>{}</b> {}</li>", name, Escaped(&details.join("; ")))?;
        }
        writeln!(self.out, "</ul>")
    }
}
