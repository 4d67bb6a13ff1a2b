//! The lines in which two values differ.

use std::fmt::Debug;

use crate::lines::one_line;
use crate::shown::formatted;

const VALUE_BYTES: usize = 16 << 20;
/// How many equal lines stand round a difference.
const CONTEXT: usize = 3;
const SHOWN_LINES: usize = 200;
const LINE_CHARS: usize = 200;
/// Past so many pairs of lines, no equal ones are looked for between the first difference and the last.
const MAX_PAIRS: usize = 4 << 20;

/// A line, after `-` if only the wanted value has it, `+` if only the other does, and else a space.
type Edit<'t> = (char, &'t str);

/// A text is one line to `Debug`, and is parted again where it has line ends.
fn lines(value: &str) -> Vec<&str> {
    let parted = value.lines().flat_map(|line| line.split_inclusive("\\n"));
    parted.collect()
}

pub(crate) fn diff(got: &dyn Debug, want: &dyn Debug) -> String {
    let [got, want] = [got, want].map(|value| formatted(format_args!("{value:#?}"), VALUE_BYTES));
    let edits = edits(&lines(&want), &lines(&got));
    let is_changed = |edits: &[Edit<'_>]| edits.iter().any(|&(mark, _)| mark != ' ');
    if !is_changed(&edits) {
        return format!("  both are shown as {}\n", shortened(&got, 0));
    }
    let mut shown = vec!["  - want, + got".to_owned()];
    let mut is_in_a_gap = false;
    for (at, &(mark, line)) in edits.iter().enumerate() {
        let near = &edits[at.saturating_sub(CONTEXT)..edits.len().min(at + CONTEXT + 1)];
        let was_in_a_gap = std::mem::replace(&mut is_in_a_gap, !is_changed(near));
        if shown.len() > SHOWN_LINES {
            shown.push(format!("    … and {} more lines", edits.len() - at));
            break;
        } else if !is_in_a_gap {
            let counterpart = near.iter().find(|&&(other, _)| other != mark && other != ' ' && mark != ' ');
            let alike = counterpart
                .map_or(0, |(_, other)| line.chars().zip(other.chars()).take_while(|(a, b)| a == b).count());
            shown.push(format!("  {mark} {}", shortened(line, alike)));
        } else if !was_in_a_gap {
            shown.push("    …".into());
        }
    }
    shown.join("\n") + "\n"
}

/// A long line is cut to the part round its first difference, which follows `alike` characters.
fn shortened(line: &str, alike: usize) -> String {
    let length = line.chars().count();
    let skipped = if length > LINE_CHARS { alike.saturating_sub(LINE_CHARS / 4) } else { 0 };
    let part: String = line.chars().skip(skipped).take(LINE_CHARS).collect();
    let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", ellipsis(skipped > 0), one_line(&part), ellipsis(length > skipped + LINE_CHARS))
}

fn edits<'t>(want: &[&'t str], got: &[&'t str]) -> Vec<Edit<'t>> {
    let start = want.iter().zip(got).take_while(|(a, b)| a == b).count();
    let end = want[start..].iter().rev().zip(got[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let equal = |lines: &[&'t str]| lines.iter().map(|&line| (' ', line)).collect::<Vec<_>>();
    let middle = aligned(&want[start..want.len() - end], &got[start..got.len() - end]);
    [equal(&want[..start]), middle, equal(&want[want.len() - end..])].concat()
}

/// Keeps a longest common subsequence.
fn aligned<'t>(want: &[&'t str], got: &[&'t str]) -> Vec<Edit<'t>> {
    let width = got.len() + 1;
    let is_affordable = (want.len() + 1).saturating_mul(width) <= MAX_PAIRS;
    if !is_affordable {
        // Line by line, which is right for the usual large case: two lists of one length.
        let pair = |at: usize| match (want.get(at), got.get(at)) {
            (Some(&one), Some(&other)) if one == other => [Some((' ', one)), None],
            (one, other) => [one.map(|&line| ('-', line)), other.map(|&line| ('+', line))],
        };
        return (0..want.len().max(got.len())).flat_map(pair).flatten().collect();
    }
    // How many lines the two have in common from each pair of positions on.
    let mut common = vec![0_u32; (want.len() + 1) * width];
    for row in (0..want.len()).rev() {
        for column in (0..got.len()).rev() {
            let at = row * width + column;
            common[at] = match want[row] == got[column] {
                true => common[at + width + 1] + 1,
                false => common[at + width].max(common[at + 1]),
            };
        }
    }
    let mut edits = Vec::new();
    let mut row = 0;
    let mut column = 0;
    while row < want.len() || column < got.len() {
        let at = row * width + column;
        let edit = match (want.get(row), got.get(column)) {
            (Some(&one), Some(&other)) if one == other => (' ', one),
            (Some(&one), other) if other.is_none() || common[at + width] >= common[at + 1] => ('-', one),
            _ => ('+', got[column]),
        };
        row += usize::from(edit.0 != '+');
        column += usize::from(edit.0 != '-');
        edits.push(edit);
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_near_a_difference_are_shown() {
        let want = Vec::from_iter(0..20);
        let got: Vec<i32> = want.iter().copied().filter(|&number| number != 9).collect();
        let expected = "  - want, + got\n    …\n        6,\n        7,\n        8,\n  -     9,\n        10,\n        11,\n        12,\n    …\n";
        assert_eq!(diff(&got, &want), expected);
        assert_eq!(
            diff(&"a\nx\nc", &"a\nb\nc"),
            "  - want, + got\n    \"a\\n\n  - b\\n\n  + x\\n\n    c\"\n"
        );
        assert_eq!(diff(&f64::NAN, &f64::NAN), "  both are shown as NaN\n");
    }

    #[test]
    fn large_values_give_a_short_diff_that_holds_the_difference() {
        let long = |middle: &str| format!("{0}{middle}{0}", "x".repeat(5000));
        let shown = diff(&long("got"), &long("want"));
        assert!(shown.len() < 600 && shown.contains("xgotx") && shown.contains("xwantx"), "{shown}");
        let shown = diff(&Vec::from_iter(1..100_001), &Vec::from_iter(0..100_000));
        assert_eq!(shown.lines().count(), SHOWN_LINES + 2);
    }
}
