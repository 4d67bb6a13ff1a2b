//! Ember's `.gjs` and `.gts`: scripts with `<template>` elements, which import nothing themselves.

const CLOSING: &str = "</template>";
/// It is valid both as an expression and as a member of a class.
const STAND_IN: &str = "[0]";

/// The script, with every other byte at its own offset.
pub(super) fn without_templates(text: &str) -> String {
    let mut script = String::with_capacity(text.len());
    for part in text.split_inclusive(CLOSING) {
        // The last opening is taken, so that a comment which names the tag hides no code.
        let is_a_tag =
            |&(at, tag): &(usize, &str)| part[at + tag.len()..].starts_with(['>', ' ', '\t', '\r', '\n']);
        let opening = part.rmatch_indices("<template").find(is_a_tag).filter(|_| part.ends_with(CLOSING));
        let (code, template) = part.split_at(opening.map_or(part.len(), |(at, _)| at));
        script.push_str(code);
        if !template.is_empty() {
            script.push_str(STAND_IN);
            script.extend(
                template.bytes().skip(STAND_IN.len()).map(|byte| if byte == b'\n' { '\n' } else { ' ' }),
            );
        }
    }
    script
}
