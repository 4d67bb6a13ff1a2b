use crate::event::Literal;
use crate::tree::{Content, Node};

/// One spelling of a document, whatever its syntax, layout and order of keys. Top-level keys in `except`
/// are left out.
///
/// Digests of it are stored by users, so it must not change.
pub fn canonical_form(root: Node<'_>, except: &[&str]) -> String {
    let mut form = String::new();
    let text = |text: &str| format!("t{}:{text}", text.len());
    // Each value carries its length, so the order of writing is all the structure that is needed.
    let mut pending = vec![(None, root)];
    while let Some((key, node)) = pending.pop() {
        form.extend(key.map(text));
        let is_root = form.is_empty();
        form += &match node.content() {
            Content::Null => "n".into(),
            Content::NotFinite => "x".into(),
            Content::Literal(Literal::Boolean(truth)) => format!("b{}", u8::from(*truth)),
            Content::Literal(Literal::Integer(number)) => format!("i{number};"),
            Content::Literal(Literal::Float(number)) => format!("f{number};"),
            Content::Literal(Literal::Text(value)) => text(value),
            Content::List(items) => {
                pending.extend(items.iter().rev().map(|&item| (None, node.sibling(item))));
                format!("l{}:", items.len())
            }
            Content::Map(entries) => {
                let keyed = entries.iter().map(|(key, value)| (key.value.as_str(), *value));
                let mut kept: Vec<_> = keyed.filter(|(key, _)| !(is_root && except.contains(key))).collect();
                kept.sort_unstable();
                pending.extend(kept.iter().rev().map(|&(key, value)| (Some(key), node.sibling(value))));
                format!("m{}:", kept.len())
            }
        };
    }
    form
}
