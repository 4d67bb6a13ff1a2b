//! A whole document in memory. Nodes live in one vector, so no depth of nesting recurses, and an alias is
//! only a second reference to its node.

use foldhash::{HashMap, HashSet};
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, ErrorCode, Limits, Source, Span};

use crate::event::{Event, Events, Fatal, Literal, is_json};
use crate::json::JsonEvents;
use crate::yaml::YamlEvents;

/// A value and the place where it was written.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> std::ops::Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[derive(Debug)]
pub struct Tree {
    nodes: Vec<TreeEntry>,
    root: usize,
}

#[derive(Debug)]
struct TreeEntry {
    content: NodeContent,
    span: Span,
    /// How many nodes this one stands for once aliases are written out.
    size: u64,
}

#[derive(Debug)]
pub(crate) enum NodeContent {
    Null,
    NotFinite,
    Literal(Literal<'static>),
    List(Vec<usize>),
    Map(Vec<(Spanned<String>, usize)>),
}

pub fn duplicate_key(key: &str, span: Span, first: Span) -> Diagnostic {
    Diagnostic::error(ErrorCode::InputDuplicateKey, span, format!("duplicate key {}", quoted(key)))
        .related(first, "first given here")
        .help("remove one of the two, or join their values")
}

impl Tree {
    pub fn parse(source: &Source, limits: &Limits) -> Result<Self, Fatal> {
        fn whole(mut events: impl Events, limits: &Limits) -> Result<Tree, Fatal> {
            let tree = Tree::read_value(&mut events, limits)?;
            events.finish().map(|()| tree)
        }
        if is_json(source) {
            whole(JsonEvents::new(source.text(), limits), limits)
        } else {
            whole(YamlEvents::new(source.text(), limits), limits)
        }
    }

    /// Builds the next value of `events`.
    pub fn read_value(events: &mut impl Events, limits: &Limits) -> Result<Self, Fatal> {
        let mut builder = TreeBuilder { alias_limit: limits.alias_nodes, ..TreeBuilder::default() };
        loop {
            if let Some(root) = builder.step(events)? {
                return Ok(Self { nodes: builder.nodes, root });
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: self.root }
    }

    /// The JSON path of the innermost node or key that holds `span`.
    pub fn path_at(&self, span: Span) -> String {
        let (mut path, mut node) = (String::from("$"), self.root());
        loop {
            let item =
                node.items().into_iter().flatten().enumerate().find(|(_, item)| item.span().contains(span));
            let mut entries = node.entries().into_iter().flatten();
            let entry = entries.find(|(key, value)| key.span == span || value.span().contains(span));
            match (item, entry) {
                _ if node.span() == span => return path,
                (Some((position, item)), _) => (path, node) = (format!("{path}[{position}]"), item),
                (_, Some((key, value))) => (path, node) = (format!("{path}.{}", key.value), value),
                _ => return path,
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    tree: &'a Tree,
    index: usize,
}

impl<'a> Node<'a> {
    pub fn span(self) -> Span {
        self.tree.nodes[self.index].span
    }

    pub(crate) fn content(self) -> &'a NodeContent {
        &self.tree.nodes[self.index].content
    }

    pub(crate) fn sibling(self, index: usize) -> Self {
        Self { tree: self.tree, index }
    }

    /// The event that this node starts with.
    pub fn event(self) -> Event<'a> {
        match self.content() {
            NodeContent::Null => Event::Null,
            NodeContent::NotFinite => Event::NotFinite,
            NodeContent::Literal(Literal::Text(text)) => Event::Literal(Literal::Text((&**text).into())),
            NodeContent::Literal(literal) => Event::Literal(literal.clone()),
            NodeContent::List(_) => Event::ListStart,
            NodeContent::Map(_) => Event::MapStart,
        }
    }

    pub fn literal(self) -> Option<&'a Literal<'static>> {
        if let NodeContent::Literal(literal) = self.content() { Some(literal) } else { None }
    }

    pub fn text(self) -> Option<&'a str> {
        self.literal()?.as_text()
    }

    pub fn items(self) -> Option<impl Iterator<Item = Node<'a>>> {
        let NodeContent::List(items) = self.content() else { return None };
        Some(items.iter().map(move |&item| self.sibling(item)))
    }

    pub fn entries(self) -> Option<impl Iterator<Item = (&'a Spanned<String>, Node<'a>)>> {
        let NodeContent::Map(entries) = self.content() else { return None };
        Some(entries.iter().map(move |(key, value)| (key, self.sibling(*value))))
    }

    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.entries()?.find(|(name, _)| name.value == key).map(|(_, value)| value)
    }
}

#[derive(Default)]
struct TreeBuilder {
    nodes: Vec<TreeEntry>,
    open: Vec<Open>,
    anchors: HashMap<usize, usize>,
    alias_nodes: u64,
    alias_limit: u64,
}

/// A list or map whose end has not been read.
struct Open {
    node: TreeEntry,
    anchor: Option<usize>,
    /// The key that awaits its value; `None` after a merge key.
    key: Option<Spanned<String>>,
    merged: Vec<usize>,
}

impl TreeBuilder {
    /// Takes one event, and returns the root once it is complete.
    fn step(&mut self, events: &mut impl Events) -> Result<Option<usize>, Fatal> {
        let content = match events.next()? {
            Event::Null => NodeContent::Null,
            Event::NotFinite => NodeContent::NotFinite,
            Event::Literal(literal) => NodeContent::Literal(literal.into_owned()),
            Event::ListStart => NodeContent::List(Vec::new()),
            Event::MapStart => NodeContent::Map(Vec::new()),
            Event::MergeKey => return Ok(None),
            Event::Key(key) => {
                let key = Spanned { value: key.to_owned(), span: events.span() };
                if events.anchor().is_some() {
                    let content = NodeContent::Literal(Literal::Text(key.value.clone().into()));
                    self.store(TreeEntry { content, span: key.span, size: 1 }, events.anchor());
                }
                if let Some(open) = self.open.last_mut() {
                    open.key = Some(key);
                }
                return Ok(None);
            }
            Event::Alias(anchor) => {
                let node = self.resolve(anchor, events.span())?;
                return Ok(self.attach(node, events.span()));
            }
            Event::End => {
                let Some(mut open) = self.open.pop() else { return Ok(None) };
                self.finish_map(&mut open)?;
                // A block's end is reported where the next token starts, and is empty.
                if events.span().end > events.span().start {
                    open.node.span.end = open.node.span.end.max(events.span().end);
                }
                let span = open.node.span;
                let node = self.store(open.node, open.anchor);
                return Ok(self.attach(node, span));
            }
        };
        let (span, anchor) = (events.span(), events.anchor());
        let node = TreeEntry { content, span, size: 1 };
        if matches!(node.content, NodeContent::List(_) | NodeContent::Map(_)) {
            self.open.push(Open { node, anchor, key: None, merged: Vec::new() });
            return Ok(None);
        }
        let node = self.store(node, anchor);
        Ok(self.attach(node, span))
    }

    fn store(&mut self, mut node: TreeEntry, anchor: Option<usize>) -> usize {
        if let NodeContent::Literal(Literal::Text(text)) = &node.content {
            node.size += text_weight(text);
        }
        self.nodes.push(node);
        self.anchors.extend(anchor.map(|anchor| (anchor, self.nodes.len() - 1)));
        self.nodes.len() - 1
    }

    /// Adds `node`, written at `span`, to the innermost open list or map. Without one it is the root.
    fn attach(&mut self, node: usize, span: Span) -> Option<usize> {
        let Some(open) = self.open.last_mut() else { return Some(node) };
        let key_weight = open.key.as_ref().map_or(0, |key| text_weight(&key.value));
        open.node.size = open.node.size.saturating_add(self.nodes[node].size).saturating_add(key_weight);
        open.node.span.end = open.node.span.end.max(span.end);
        match (&mut open.node.content, open.key.take()) {
            (NodeContent::List(items), _) => items.push(node),
            (NodeContent::Map(entries), Some(key)) => entries.push((key, node)),
            _ => open.merged.push(node),
        }
        None
    }

    fn resolve(&mut self, anchor: usize, span: Span) -> Result<usize, Fatal> {
        let Some(&node) = self.anchors.get(&anchor) else {
            let message = "this alias is inside the node that it names";
            let error = Diagnostic::error(ErrorCode::InputSyntax, span, message);
            return Err(error.help("an alias may only repeat a node that has ended").into());
        };
        self.alias_nodes = self.alias_nodes.saturating_add(self.nodes[node].size);
        if self.alias_nodes > self.alias_limit {
            let message = format!("YAML aliases expand to more than {} nodes", self.alias_limit);
            let error = Diagnostic::error(ErrorCode::InputAliasExpansion, span, message);
            return Err(error.help("write the values out, or raise the limit with --max-alias-nodes").into());
        }
        Ok(node)
    }

    /// Refuses repeated keys, then adds the entries of merged maps that the map does not give itself.
    fn finish_map(&self, open: &mut Open) -> Result<(), Fatal> {
        let NodeContent::Map(entries) = &mut open.node.content else { return Ok(()) };
        let mut seen = HashMap::default();
        for (key, _) in entries.iter() {
            if let Some(first) = seen.insert(key.value.as_str(), key.span) {
                return Err(duplicate_key(&key.value, key.span, first).into());
            }
        }
        if open.merged.is_empty() {
            return Ok(());
        }
        let mut seen: HashSet<String> = seen.into_keys().map(str::to_owned).collect();
        let sources = open.merged.iter().flat_map(|merged| match &self.nodes[*merged].content {
            NodeContent::List(items) => items.as_slice(),
            _ => std::slice::from_ref(merged),
        });
        for source in sources.map(|&source| &self.nodes[source]) {
            let NodeContent::Map(inherited) = &source.content else {
                let error =
                    Diagnostic::error(ErrorCode::InputSyntax, source.span, "`<<` can merge only maps");
                return Err(error.help("give it a map, an alias of one, or a list of those").into());
            };
            entries.extend(inherited.iter().filter(|(key, _)| seen.insert(key.value.clone())).cloned());
        }
        Ok(())
    }
}

/// Long texts count as several nodes, or repeating one could still fill the memory.
fn text_weight(text: &str) -> u64 {
    text.len() as u64 / 64
}
