use crate::event::Literal;
use crate::tree::{Node, NodeContent};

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
            NodeContent::Null => "n".into(),
            NodeContent::NotFinite => "x".into(),
            NodeContent::Literal(Literal::Boolean(truth)) => format!("b{}", u8::from(*truth)),
            NodeContent::Literal(Literal::Integer(number)) => format!("i{number};"),
            NodeContent::Literal(Literal::Float(number)) => format!("f{number};"),
            NodeContent::Literal(Literal::Text(value)) => text(value),
            NodeContent::List(items) => {
                pending.extend(items.iter().rev().map(|&item| (None, node.sibling(item))));
                format!("l{}:", items.len())
            }
            NodeContent::Map(entries) => {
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
