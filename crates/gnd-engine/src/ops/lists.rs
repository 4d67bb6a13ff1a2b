use super::Index;

/// Items sorted into numbered lists, all in one vector.
pub(crate) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Puts `item(i)` into list `owners[i]`, keeping their order.
    pub(crate) fn new(lists: usize, owners: &[u32], item: impl Fn(usize) -> u32) -> Self {
        let mut starts = vec![0u32; lists + 1];
        owners.iter().for_each(|&owner| starts[owner as usize] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut items = vec![0; owners.len()];
        for (at, &owner) in owners.iter().enumerate().rev() {
            starts[owner as usize] -= 1;
            items[starts[owner as usize] as usize] = item(at);
        }
        Self { starts, items }
    }

    /// The rows of an index, listed under their leaders.
    pub(crate) fn by_leader(index: &Index) -> Self {
        Self::new(index.leader_of().len(), index.leader_of(), |row| row as u32)
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Empty for [`NO_ROW`](super::NO_ROW).
    #[inline]
    pub(crate) fn of(&self, list: u32) -> &[u32] {
        match self.starts.get(list as usize..list as usize + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
