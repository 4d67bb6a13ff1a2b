//! The imports that are called in the expressions of a template, such as `{#await import("./a")}`.

use std::ops::Range;

use super::File;

const CALLS: [&str; 5] = ["import", "require", "import.meta.glob", "require.context", "Astro.glob"];
/// How long a call may be. Without a limit, many that are never closed would each be read to the end.
const MAX_CALL_BYTES: usize = 4096;

/// The length of the string or comment that `rest` starts with. An apostrophe of prose is none, as no other follows on its line.
pub(super) fn quoted(rest: &[u8]) -> Option<usize> {
    let &quote = rest.first().filter(|byte| b"\"'`".contains(byte))?;
    let mut at = 1;
    while at < MAX_CALL_BYTES || quote == b'`' {
        match *rest.get(at)? {
            b'\\' => at += 2,
            b'\n' if quote != b'`' => return None,
            byte if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
    None
}

/// The length of the call that `rest` starts with.
fn call(rest: &[u8]) -> Option<usize> {
    let opening = CALLS.iter().find_map(|name| {
        let after = rest.strip_prefix(name.as_bytes())?.trim_ascii_start();
        after.starts_with(b"(").then(|| rest.len() - after.len())
    })?;
    let mut depth = 0;
    let mut at = opening;
    while at < MAX_CALL_BYTES {
        depth += i32::from(*rest.get(at)? == b'(') - i32::from(rest[at] == b')');
        at += quoted(&rest[at..]).unwrap_or(1);
        if depth == 0 {
            return Some(at);
        }
    }
    None
}

impl File<'_> {
    /// Reads the expressions in braces within `range` of `text`, which has the offsets of the file. With
    /// `has_bound_attributes`, the values of attributes are expressions too, as in Vue.
    pub(super) fn markup(&mut self, text: &str, range: Range<usize>, has_bound_attributes: bool) {
        if !["import", "require", "glob"].iter().any(|word| text[range.clone()].contains(word)) {
            return;
        }
        let bytes = &text.as_bytes()[..range.end];
        let mut braces = 0_usize;
        let mut is_in_an_attribute = false;
        let mut at = range.start;
        while let Some(&byte) = bytes.get(at) {
            let before = bytes[..at].last().copied().unwrap_or(b' ');
            let is_in_a_word = before.is_ascii_alphanumeric() || b"_$.".contains(&before);
            let is_code = braces > 0 || is_in_an_attribute;
            let mut length = 1;
            match byte {
                b'"' if is_in_an_attribute => is_in_an_attribute = false,
                b'"' if has_bound_attributes && before == b'=' && braces == 0 => is_in_an_attribute = true,
                b'{' if !is_in_an_attribute => braces += 1,
                b'}' if !is_in_an_attribute => braces = braces.saturating_sub(1),
                b'\\' if is_code => length = 2,
                _ if !is_code || is_in_a_word => {}
                _ if let Some(call) = call(&bytes[at..]) => {
                    // What does not parse was prose.
                    _ = self.script(&text[at..at + call], at, "ts");
                    length = call;
                }
                _ => length = quoted(&bytes[at..]).unwrap_or(1),
            }
            at += length;
        }
    }
}
