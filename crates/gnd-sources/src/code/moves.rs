//! Which files of a base have moved, and where to.

use std::collections::{BTreeMap, BTreeSet};

/// By path.
type Digests = BTreeMap<String, String>;

/// The files that only the base has, and those that only the head has, as they are paired off.
struct Pairing<'g> {
    gone: BTreeSet<&'g str>,
    come: BTreeSet<&'g str>,
    moves: BTreeMap<&'g str, &'g str>,
}

impl<'g> Pairing<'g> {
    fn pair(&mut self, old: &'g str, new: &str) {
        if self.gone.contains(old)
            && let Some(new) = self.come.take(new)
        {
            self.gone.remove(old);
            self.moves.insert(old, new);
        }
    }

    /// Pairs the files that are alone in having some key on each side.
    fn pair_by<K: Ord>(&mut self, key: impl Fn(&'g str) -> K) {
        let mut by_key = BTreeMap::<K, [Vec<&'g str>; 2]>::new();
        for (side, paths) in [&self.gone, &self.come].into_iter().enumerate() {
            paths.iter().for_each(|&path| by_key.entry(key(path)).or_default()[side].push(path));
        }
        let unique = by_key.into_values().filter(|[gone, come]| gone.len() == 1 && come.len() == 1);
        unique.for_each(|[gone, come]| self.pair(gone[0], come[0]));
    }

    /// A file whose neighbours have moved to another folder has moved with them.
    fn pair_by_folder(&mut self) {
        let mut folders = BTreeMap::new();
        for (old, new) in &self.moves {
            let (mut old, mut new) = (*old, *new);
            while let (Some((old_folder, one)), Some((new_folder, other))) =
                (old.rsplit_once('/'), new.rsplit_once('/'))
                && one == other
            {
                (old, new) = (old_folder, *folders.entry(old_folder).or_insert(new_folder));
            }
        }
        for old in self.gone.clone() {
            let moved = old
                .rmatch_indices('/')
                .find_map(|(slash, _)| Some(format!("{}{}", folders.get(&old[..slash])?, &old[slash..])));
            moved.into_iter().for_each(|new| self.pair(old, &new));
        }
    }
}

/// Git sees no rename until the new file is added, misses that of a short file whose imports changed, and pairs equal files, such
/// as empty ones, at random. So its word is taken first only for files that are one of a kind.
pub fn moves<'g>(
    base: &'g Digests,
    head: &'g Digests,
    seen_by_git: &'g [(String, String)],
) -> BTreeMap<&'g str, &'g str> {
    let only_in = |own: &'g Digests, other: &Digests| {
        own.keys().filter(|path| !other.contains_key(*path)).map(String::as_str).collect()
    };
    let mut pairing =
        Pairing { gone: only_in(base, head), come: only_in(head, base), moves: BTreeMap::new() };
    let (digest, mut copies) = (|path: &str| base.get(path).or(head.get(path)), BTreeMap::<_, usize>::new());
    pairing.gone.iter().for_each(|path| *copies.entry(digest(path)).or_default() += 1);
    pairing.pair_by(digest);
    let sure = seen_by_git.iter().filter(|(old, _)| copies.get(&digest(old)) == Some(&1));
    sure.for_each(|(old, new)| pairing.pair(old, new));
    for segments in [3, 2, 1] {
        pairing.pair_by_folder();
        pairing.pair_by(|path| path.rsplit('/').take(segments).collect::<Vec<_>>());
    }
    pairing.pair_by_folder();
    seen_by_git.iter().for_each(|(old, new)| pairing.pair(old, new));
    // A file that is imported but not read, such as a style sheet, is known only to git.
    let unread = seen_by_git.iter().filter(|(old, _)| !base.contains_key(old));
    pairing.moves.into_iter().chain(unread.map(|(old, new)| (old.as_str(), new.as_str()))).collect()
}
