//! An item or a `use` inside a function is seen only in its block. There its name gets a mark, so that it hides nothing in the
//! rest of the module.

use foldhash::HashMap;
use syn::{Block, Item, Stmt, UseTree};

use super::{PathRole, attributes_and_name, name};

const MARK: char = '#';

#[derive(Default)]
pub(super) struct BlockNames {
    /// For each name, the numbers of the open blocks that have it.
    open: HashMap<String, Vec<usize>>,
    blocks: usize,
}

/// The name without the mark of its block.
pub(crate) fn as_written(name: &str) -> &str {
    name.split(MARK).next().unwrap_or(name)
}

fn bound_by(tree: &UseTree, parent: &str) -> Vec<String> {
    match tree {
        UseTree::Path(step) => bound_by(&step.tree, &name(&step.ident)),
        UseTree::Name(last) if last.ident == "self" => vec![parent.into()],
        UseTree::Name(last) => vec![name(&last.ident)],
        UseTree::Rename(last) => vec![name(&last.rename)],
        UseTree::Group(group) => group.items.iter().flat_map(|tree| bound_by(tree, parent)).collect(),
        UseTree::Glob(_) => Vec::new(),
    }
}

/// The names that an item defines or brings in, apart from a macro's.
pub(super) fn names_of(item: &Item) -> Vec<String> {
    match item {
        Item::Use(it) => bound_by(&it.tree, ""),
        Item::Macro(_) => Vec::new(),
        _ => attributes_and_name(item).1.map(name).into_iter().collect(),
    }
}

impl BlockNames {
    /// Returns the names that the block has.
    pub(super) fn enter(&mut self, block: &Block) -> Vec<String> {
        let items =
            block.stmts.iter().filter_map(|it| if let Stmt::Item(item) = it { Some(item) } else { None });
        let names: Vec<String> = items.flat_map(names_of).collect();
        self.blocks += 1;
        names.iter().for_each(|name| self.open.entry(name.clone()).or_default().push(self.blocks));
        names
    }

    pub(super) fn leave(&mut self, names: Vec<String>) {
        names.iter().for_each(|name| _ = self.open.get_mut(name).and_then(Vec::pop));
    }

    pub(super) fn unique(&self, name: &str) -> String {
        let block = self.open.get(name).and_then(|blocks| blocks.last());
        block.map_or_else(|| name.into(), |block| format!("{name}{MARK}{block}"))
    }

    /// Marks the names of a path that a block has. `use time::time` starts from what lies outside itself.
    pub(super) fn apply(&self, path: &mut [String], role: &mut PathRole) {
        let is_its_own_start = matches!(role, PathRole::Binds(bound) if path.first() == Some(bound));
        if let PathRole::Binds(bound) = role {
            *bound = self.unique(bound);
        }
        if let Some(first) = path.first_mut().filter(|_| !is_its_own_start && *role != PathRole::CallsMethod)
        {
            *first = self.unique(first);
        }
    }
}
