/// How much input and work a run accepts before it refuses.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of a file that is held whole.
    pub file_bytes: u64,
    /// The size of one that is read in parts.
    pub streamed_bytes: u64,
    /// How deeply lists and maps may nest.
    pub depth: usize,
    /// How many nodes YAML aliases may add to one document.
    pub alias_nodes: u64,
    /// How many rows one join may produce or compare, beyond the size of its inputs.
    pub join_rows: u64,
    /// How many facts one group of derivations may compute.
    pub derived_facts: u64,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        file_bytes: 2 << 30,
        streamed_bytes: u64::MAX,
        depth: 128,
        alias_nodes: 1_000_000,
        join_rows: 50_000_000,
        derived_facts: 50_000_000,
    };
}

impl Limits {
    /// What a streamed file of this size may expand to. No real table is so much smaller for being compressed.
    pub fn expansion(&self, stored: u64) -> u64 {
        const RATIO: u64 = 200;
        self.file_bytes.max(stored.saturating_mul(RATIO)).min(self.streamed_bytes)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
