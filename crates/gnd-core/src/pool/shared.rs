//! The run's pool, while threads read a file. Any of them can look for texts in it; only the one that keeps the
//! batches adds any, so texts are numbered in the order of the file.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::{Known, Pool, Wave};

/// How many texts a thread looks for before it lets a writer in.
const TURN: usize = 1024;
/// Looking ahead of the thread that adds texts pays if more than this share of them is found.
const WORTHWHILE: f64 = 0.4;
/// In a pool with fewer texts than this, waves gain nothing.
const LARGE: usize = 2_000_000;
/// The waves of all threads together hold about this share of the bytes that the pool does. The batches that wait for
/// them hold their texts once more.
const WAVE_SHARE: usize = 6;

pub struct SharedPool {
    pool: RwLock<Pool>,
    large: usize,
}

/// Something that was read with texts of its own.
pub trait HasTexts {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)>;
}

impl<T: HasTexts, E> HasTexts for Result<T, E> {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
        self.iter_mut().flat_map(T::texts)
    }
}

impl SharedPool {
    pub fn lend<T>(pool: &mut Pool, work: impl FnOnce(&Self) -> T) -> T {
        let shared = Self { pool: RwLock::new(std::mem::take(pool)), large: LARGE };
        let result = work(&shared);
        *pool = shared.pool.into_inner().unwrap_or_else(PoisonError::into_inner);
        result
    }

    #[cfg(test)]
    pub fn large_from(large: usize) -> Self {
        Self { pool: RwLock::default(), large }
    }

    fn read(&self) -> RwLockReadGuard<'_, Pool> {
        self.pool.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Pool> {
        self.pool.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The look-ups of one thread.
pub(crate) struct Search<'p> {
    pool: &'p SharedPool,
    wave: Wave,
    /// For each set of texts since the wave began, whether it is in the wave.
    is_dealt: Vec<bool>,
    /// The bytes of all the texts that it has met.
    met: usize,
    /// For each position within a read, whether a large pool had enough of the last set there. A column of new keys
    /// would gain nothing from a wave.
    familiar: Vec<bool>,
    /// The bytes of that pool when last seen.
    pool_bytes: usize,
}

impl<'p> Search<'p> {
    pub(crate) fn new(pool: &'p SharedPool) -> Self {
        let wave = Wave::new(&pool.read());
        Self { pool, wave, is_dealt: Vec::new(), met: 0, familiar: Vec::new(), pool_bytes: 0 }
    }

    /// Looks for the texts of `read`, or puts that off. Returns whether it is time to [finish](Self::finish).
    pub(crate) fn start(&mut self, read: &mut impl HasTexts) -> bool {
        let before = self.is_dealt.len();
        for (position, (texts, known)) in read.texts().enumerate() {
            self.familiar.resize(self.familiar.len().max(position + 1), false);
            let is_dealt = self.familiar[position] && texts.text_count() >= TURN;
            if is_dealt {
                self.wave.add(texts);
            } else if texts.text_count() > 0 {
                self.familiar[position] = self.look_for(texts, known);
            }
            self.is_dealt.push(is_dealt);
            self.met += texts.text_bytes();
        }
        // Waves start small, so that a reader which stops early has not read far in vain.
        let wanted = (self.pool_bytes / WAVE_SHARE / rayon::current_num_threads()).min(self.met / 4);
        !self.is_dealt[before..].contains(&true) || self.wave.size() >= wanted
    }

    /// Returns whether a wave would have paid. It gives up if too few are found, since the others are looked for again
    /// when they are added.
    fn look_for(&mut self, texts: &Pool, known: &mut Known) -> bool {
        let mut is_for_waves = false;
        loop {
            let pool = self.pool.read();
            if pool.find_more(texts, TURN, known) as f64 <= TURN as f64 * WORTHWHILE {
                return is_for_waves;
            }
            (is_for_waves, self.pool_bytes) = (pool.text_count() >= self.pool.large, pool.text_bytes());
        }
    }

    /// Ends the look-ups of all that was started since the last time, which comes again in that order.
    pub(crate) fn finish<'r, T: HasTexts + 'r>(&mut self, reads: impl Iterator<Item = &'r mut T>) {
        if self.is_dealt.contains(&true) {
            while self.wave.search_more(&self.pool.read()) {}
            self.pool_bytes = self.pool.read().text_bytes();
            if self.wave.share_found() <= WORTHWHILE {
                self.familiar.clear();
            }
            let all = reads.flat_map(T::texts).zip(&self.is_dealt);
            self.wave.hand_out(all.filter_map(|((_, known), is_dealt)| is_dealt.then_some(known)));
        }
        self.is_dealt.clear();
    }
}
