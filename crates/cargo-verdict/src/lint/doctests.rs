//! Finds the doc tests that expect a panic round claims. Any failure of their process passes them, so the library cannot
//! keep a false claim from doing so.

use super::catalogue::Kind;
use super::site::{Site, excerpt};
use super::source::has;

pub(super) fn may_hold_one(text: &str) -> bool {
    has(text, "should_panic") && has(text, "verdict::")
}

/// `text` is Rust or Markdown.
pub(super) fn expecting_a_panic(text: &str) -> Vec<Site> {
    let mut sites = Vec::new();
    let text = if may_hold_one(text) { text } else { "" };
    // The fence of the block that is open, with its site while that may still be one.
    let mut open: Option<(&str, Option<Site>)> = None;
    for (at, line) in text.lines().enumerate() {
        let line = line.trim_start_matches([' ', '\t', '/', '!', '*', '>']).trim_end();
        let info = line.trim_start_matches(['`', '~']);
        let fence = Some(&line[..line.len() - info.len()]).filter(|run| run.len() >= 3);
        match (&mut open, fence) {
            (Some((opening, _)), Some(fence)) if fence.starts_with(*opening) && info.is_empty() => {
                open = None
            }
            (Some((_, site)), _) if has(line, "verdict::") && !has(line, "verdict::control") => {
                sites.extend(site.take())
            }
            (None, Some(fence)) => {
                let is_run = has(info, "should_panic") && !has(info, "ignore") && !has(info, "no_run");
                let site = is_run.then(|| Site {
                    kind: Kind::PanickingDoctest,
                    test: String::new(),
                    line: at as u32 + 1,
                    code: excerpt(line),
                    instead: "drop `should_panic`, and write `verdict::control(…)` round the claim that is meant to fail".into(),
                });
                open = Some((fence, site));
            }
            _ => {}
        }
    }
    sites
}
