use gnd_core::Span;

use crate::event::{Event, Events, Fatal};
use crate::tree::{Node, NodeContent};

/// The events of a tree, with its aliases written out.
pub(crate) struct TreeEvents<'a> {
    upcoming: Option<Node<'a>>,
    /// Each open list or map, and how many of its children have been given.
    open: Vec<(Node<'a>, usize)>,
    span: Span,
}

impl<'a> TreeEvents<'a> {
    pub(crate) fn new(root: Node<'a>) -> Self {
        Self { upcoming: Some(root), open: Vec::new(), span: root.span() }
    }

    fn start(&mut self, node: Node<'a>) -> Event<'a> {
        self.span = node.span();
        if matches!(node.content(), NodeContent::List(_) | NodeContent::Map(_)) {
            self.open.push((node, 0));
        }
        node.event()
    }
}

impl Events for TreeEvents<'_> {
    fn next(&mut self) -> Result<Event<'_>, Fatal> {
        if let Some(node) = self.upcoming.take() {
            return Ok(self.start(node));
        }
        let Some((parent, given)) = self.open.pop() else { return Ok(Event::End) };
        match parent.content() {
            NodeContent::List(items) if given < items.len() => {
                self.open.push((parent, given + 1));
                Ok(self.start(parent.sibling(items[given])))
            }
            NodeContent::Map(entries) if given < entries.len() => {
                let (key, value) = &entries[given];
                self.open.push((parent, given + 1));
                (self.upcoming, self.span) = (Some(parent.sibling(*value)), key.span);
                Ok(Event::Key(&key.value))
            }
            _ => {
                self.span = parent.span();
                Ok(Event::End)
            }
        }
    }

    fn span(&self) -> Span {
        self.span
    }

    fn finish(&mut self) -> Result<(), Fatal> {
        Ok(())
    }
}
