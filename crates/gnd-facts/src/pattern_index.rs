//! Finds the patterns that match a name, without trying each.

use foldhash::HashMap;

use crate::{NodeName, Pattern};

/// One pattern that matches a node.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// Its position among the indexed ones.
    pub pattern: usize,
    /// Which of the node's names it matches, and how many segments of that.
    pub spelling: usize,
    pub depth: usize,
    /// How many segments follow. Unlike the depth, this can be compared between spellings.
    pub rest: usize,
}

pub struct PatternIndex<'p> {
    patterns: &'p [Pattern],
    /// Each is filed under the rarest of its literal segments, since any name that it matches has that.
    by_segment: HashMap<&'p str, Vec<usize>>,
    without_literals: Vec<usize>,
}

impl<'p> PatternIndex<'p> {
    pub fn new(patterns: &'p [Pattern]) -> Self {
        let mut counts = HashMap::<&str, usize>::default();
        patterns
            .iter()
            .flat_map(Pattern::literals)
            .for_each(|segment| *counts.entry(segment).or_default() += 1);
        let mut index = Self { patterns, by_segment: HashMap::default(), without_literals: Vec::new() };
        for (at, pattern) in patterns.iter().enumerate() {
            match pattern.literals().min_by_key(|segment| counts[segment]) {
                Some(rarest) => index.by_segment.entry(rarest).or_default().push(at),
                None => index.without_literals.push(at),
            }
        }
        index
    }

    /// In the order of the patterns, each at the one of `names` that it matches furthest.
    pub fn hits(&self, names: &[NodeName<'_>]) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (spelling, name) in names.iter().enumerate() {
            let filed = (0..name.depth()).filter_map(|at| self.by_segment.get(name.segment(at))).flatten();
            hits.extend(filed.chain(&self.without_literals).filter_map(|&pattern| {
                let depth = self.patterns[pattern].matched(name)?;
                Some(Hit { pattern, spelling, depth, rest: name.depth() - depth })
            }));
        }
        hits.sort_by_key(|hit| (hit.pattern, hit.rest));
        hits.dedup_by_key(|hit| hit.pattern);
        hits
    }
}
