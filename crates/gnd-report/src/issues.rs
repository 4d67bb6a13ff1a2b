//! Errors and warnings about input files.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use gnd_core::words::loggable;
use gnd_core::{Excerpt, Issue};

/// `file:line:column: cause; fix`.
pub fn one_line(issue: &Issue) -> String {
    format!("{}: {}", place(issue), cause_and_fix(issue))
}

pub(crate) fn cause_and_fix(issue: &Issue) -> String {
    issue.help.as_ref().map_or_else(|| issue.message.clone(), |help| format!("{}; {help}", issue.message))
}

fn place(issue: &Issue) -> String {
    match &issue.excerpt {
        Some(excerpt) => format!("{}:{}:{}", issue.file, excerpt.line, excerpt.column),
        None => issue.line.map_or(issue.file.clone(), |line| format!("{}:{line}", issue.file)),
    }
}

/// The issue with its line quoted and underlined.
pub(crate) fn illustrated(issue: &Issue, level: Level<'_>, is_coloured: bool) -> String {
    // The renderer would count the column in the excerpt, which may be only a part of its line.
    let title = format!("{}: {}", place(issue), issue.message);
    let mut group = Group::with_title(level.primary_title(loggable(&title)).id(issue.code.name()));
    group =
        group.elements(issue.excerpt.as_ref().map(|excerpt| underlined(excerpt, AnnotationKind::Primary)));
    group = group.elements(issue.help.as_ref().map(|help| Level::HELP.message(loggable(help))));
    let related = issue.related.as_ref().map(|(excerpt, label)| {
        Level::NOTE.secondary_title(*label).element(underlined(excerpt, AnnotationKind::Context))
    });
    let groups: Vec<Group<'_>> = [group].into_iter().chain(related).collect();
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(usize::from(u16::MAX)).render(&groups)
}

fn underlined(excerpt: &Excerpt, kind: AnnotationKind) -> Snippet<'_, Annotation<'_>> {
    let (text, underline) = escaped(excerpt);
    Snippet::source(text).line_start(excerpt.line).annotation(kind.span(underline))
}

fn escaped(excerpt: &Excerpt) -> (String, Range<usize>) {
    let Excerpt { text, underline, .. } = excerpt;
    let parts = [0..underline.start, underline.clone(), underline.end..text.len()];
    let [before, under, after] = parts.map(|part| loggable(&text[part].replace('\t', " ")).into_owned());
    (format!("{before}{under}{after}"), before.len()..before.len() + under.len())
}
