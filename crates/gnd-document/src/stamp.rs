//! Tells whether a file has changed, since a verdict on parts of two files is one on neither.

use std::path::Path;
use std::time::SystemTime;

/// What the file system says of a file, which every write and every rename changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode, and the time of its last change, which no program can set back.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    pub const CHANGED: &str = "the file changed while it was being read";
    pub const ADVICE: &str = "check it once the step that writes it has ended";

    /// `None` unless the path leads to an ordinary file.
    pub fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let file = path.metadata().ok().filter(|found| found.is_file())?;
        Some(Self {
            size: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}
