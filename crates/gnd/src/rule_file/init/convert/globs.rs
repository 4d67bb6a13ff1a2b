//! Turns a regular expression over paths into patterns, where some say the same.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

const MAX_PATTERNS: usize = 64;
/// While an expression is spelt out, these stand for its anchors and for any text. `*` is any text without a `/`.
const START: char = '\u{1}';
const END: char = '\u{2}';
const ANYTHING: char = '\u{3}';

/// `None` if no patterns say the same.
pub(super) fn of_regex(regex: &str) -> Option<Vec<String>> {
    let mut patterns = Vec::new();
    for text in spellings(&regex_syntax::parse(regex).ok()?)? {
        let text = text.strip_prefix(START).map_or(format!("{ANYTHING}{text}"), Into::into);
        let text = text.strip_suffix(END).map_or(format!("{text}{ANYTHING}"), Into::into);
        // A path has nothing before its start, so `(^|/)` inside one means only the second.
        let text = text.replace(&format!("{ANYTHING}{START}"), "");
        if !text.contains([START, END]) {
            patterns.extend(of_spelling(&text));
        }
    }
    patterns.sort();
    patterns.dedup();
    let anywhere = patterns.clone();
    patterns.retain(|pattern| !anywhere.contains(&format!("**/{pattern}")));
    Some(patterns).filter(|it| !it.is_empty() && it.len() <= MAX_PATTERNS)
}

/// A `.` that is not escaped is taken for a dot, which is nearly always what is meant.
fn spellings(hir: &Hir) -> Option<Vec<String>> {
    let excludes = |class: &Class| match class {
        Class::Unicode(class) => {
            let mut rest = class.clone();
            rest.negate();
            let few = rest.iter().flat_map(|range| range.start()..=range.end()).take(3);
            Some(String::from_iter(few.filter(|&c| c != '\n')))
        }
        Class::Bytes(_) => None,
    };
    let all = match hir.kind() {
        HirKind::Empty => vec![String::new()],
        HirKind::Literal(text) => {
            vec![String::from_utf8(text.0.to_vec()).ok().filter(|it| !it.contains('*'))?]
        }
        HirKind::Look(Look::Start) => vec![START.into()],
        HirKind::Look(Look::End) => vec![END.into()],
        HirKind::Class(class) if excludes(class)?.is_empty() => vec![".".into()],
        HirKind::Class(Class::Unicode(class)) => {
            let letters = class.iter().flat_map(|range| range.start()..=range.end());
            letters.take(MAX_PATTERNS + 1).map(Into::into).collect()
        }
        HirKind::Capture(group) => spellings(&group.sub)?,
        HirKind::Alternation(choices) => choices.iter().map(spellings).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Repetition(repeated) => match (repeated.min, repeated.max, repeated.sub.kind()) {
            (0, Some(1), _) => [vec![String::new()], spellings(&repeated.sub)?].concat(),
            (0 | 1, None, HirKind::Class(class)) if excludes(class)?.is_empty() => vec![ANYTHING.into()],
            (0 | 1, None, HirKind::Class(class)) if excludes(class)? == "/" => vec!["*".into()],
            _ => return None,
        },
        HirKind::Concat(parts) => parts.iter().try_fold(vec![String::new()], |starts, part| {
            let ends = spellings(part)?;
            let joined = starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
            Some(Vec::from_iter(joined)).filter(|it| it.len() <= MAX_PATTERNS)
        })?,
        _ => return None,
    };
    (all.len() <= MAX_PATTERNS).then_some(all)
}

fn of_spelling(text: &str) -> Vec<String> {
    let is_open = text.ends_with(ANYTHING);
    let pieces = Vec::from_iter(text.trim_end_matches(ANYTHING).split(ANYTHING));
    let mut patterns = vec![pieces[0].to_owned()];
    for piece in pieces[1..].iter().filter(|piece| !piece.is_empty()) {
        let joined = |start: &String| match (start.is_empty() || start.ends_with('/'), piece.starts_with('/'))
        {
            _ if start.is_empty() && piece.starts_with('/') => vec![format!("**{piece}")],
            (true, _) => vec![format!("{start}**/*{piece}")],
            (false, true) => vec![format!("{start}*/**{piece}")],
            (false, false) => vec![format!("{start}*{piece}"), format!("{start}*/**/*{piece}")],
        };
        patterns = patterns.iter().flat_map(joined).take(MAX_PATTERNS + 1).collect();
    }
    let ended = |pattern: String| match pattern.strip_suffix('/') {
        _ if pattern.is_empty() => "**".into(),
        Some(folder) if is_open => folder.into(),
        _ if is_open && !pattern.ends_with('*') => pattern + "*",
        // A name with an extension is a file's, which has nothing below it.
        _ if is_open || pattern.rsplit('/').next().is_some_and(|name| name.contains('.')) => pattern,
        _ => format!("={pattern}"),
    };
    patterns.into_iter().map(ended).collect()
}

#[cfg(test)]
mod tests {
    use gnd_facts::{NodeName, Pattern};

    use super::*;

    #[verdict::test]
    fn the_patterns_match_the_paths_that_the_expression_does(v: &verdict::Verdict) {
        let regexes = [
            "^src/db/",
            "^src/db",
            r"\.(spec|test)\.tsx?$",
            r"(^|/)tsconfig\.json$",
            "^src/[^/]+/api/.+",
            "db",
            r"^src/.*\.ts$",
            r"^src/d.*x\.ts$",
            "^(fs|os)$",
            r"^src/.+/index\.ts$",
            ".*",
        ];
        let paths = [
            "src/db/a.ts",
            "src/dbx.ts",
            "src/a/api/b.spec.ts",
            "src/a/b/api/c.test.tsx",
            "tsconfig.json",
            "a/tsconfig.json",
            "a/mytsconfig.json",
            "src/index.ts",
            "src/db/index.ts",
            "fs",
            "fs/promises",
            "lib/src/db/x.ts",
        ];
        let cases = regexes.into_iter().flat_map(|regex| paths.map(|path| (regex, path)));
        v.p_all("they agree", cases, |(regex, path)| {
            let matches = |text: &String| {
                Pattern::new(text, Some("/")).matched(&NodeName::new(path, Some("/"))).is_some()
            };
            of_regex(regex).unwrap().iter().any(matches) == regex::Regex::new(regex).unwrap().is_match(path)
        });
        v.p_none("what no pattern can say is refused", [r"^src/\d+", "^a{3,}", "(?!a)"], |regex| {
            of_regex(regex).is_some()
        });
    }
}
