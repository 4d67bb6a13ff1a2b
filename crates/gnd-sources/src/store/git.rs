//! Reads one commit through the `git` program. Nothing is checked out, and nothing is written.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use gnd_core::words::quoted;

use super::Entry;
use super::path::{joined, relative};
use crate::Flaw;

const FETCH_HISTORY: &str = "run `git fetch --unshallow`, or in CI fetch all history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab";

/// A commit, seen from one folder of its repository.
pub struct Revision {
    name: String,
    folder: PathBuf,
    /// The folder's path from the top of the repository, with a final `/`.
    prefix: String,
    commit: String,
    /// The id of each file that has been listed, since git finds a path in a large folder slowly.
    ids: Mutex<foldhash::HashMap<String, String>>,
    /// One `git cat-file` serves every file.
    objects: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // Inside a hook these are set, and would make git take `folder` for the top.
    git.current_dir(Path::new(".").join(folder)).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    git.env("LC_ALL", "C").arg("--literal-pathspecs");
    git
}

fn failed(error: &io::Error) -> Flaw {
    Flaw::new(
        "baseline:git",
        format!("cannot run `git`: {error}"),
        "install git, or give --baseline a folder",
    )
}

/// What the command printed, or else the first line of its complaint.
fn ask(folder: &Path, arguments: &[&str]) -> Result<Result<String, String>, Flaw> {
    let output = git(folder).args(arguments).stdin(Stdio::null()).output().map_err(|error| failed(&error))?;
    let [printed, complaint] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(match output.status.success() {
        true => Ok(printed.strip_suffix('\n').unwrap_or(&printed).into()),
        false => Err(complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ").into()),
    })
}

impl Revision {
    pub fn named_by(baseline: &Path) -> Option<&str> {
        baseline.to_str()?.strip_prefix("git:")
    }

    /// `name` is `REV`, or `REV...` for its merge base with `HEAD`.
    pub fn find(folder: &Path, name: &str) -> Result<Self, Flaw> {
        let prefix = ask(folder, &["rev-parse", "--show-prefix"])?.map_err(|complaint| {
            let help = if complaint.contains("dubious ownership") {
                "add it to git's `safe.directory`"
            } else {
                "run it in a clone, or give --baseline a folder that holds the earlier files"
            };
            Flaw::new(
                "baseline:no-repository",
                format!("the files are not in a git repository that can be read: {complaint}"),
                help,
            )
        })?;
        // In a shallow clone, whatever is not found is most likely just not fetched.
        let absent = |message: String, help| match ask(folder, &["rev-parse", "--is-shallow-repository"]) {
            Ok(Ok(answer)) if answer == "true" => {
                Flaw::new("baseline:shallow", format!("{message} in this shallow clone"), FETCH_HISTORY)
            }
            _ => Flaw::new("baseline:unknown-revision", message, help),
        };
        let resolve = |revision: &str| {
            let help = match revision.contains("..") {
                true => "name one commit, or write `git:main...` for where this branch left `main`",
                false => "check its spelling, or `git fetch` it; a remote branch is `origin/main`",
            };
            ask(
                folder,
                &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")],
            )?
            .map_err(|_| absent(format!("git knows no revision {}", quoted(revision)), help))
        };
        let commit = match name.strip_suffix("...").or(name.strip_suffix("...HEAD")) {
            None => resolve(name)?,
            Some(branch) => {
                ask(folder, &["merge-base", &resolve(branch)?, &resolve("HEAD")?])?.map_err(|_| {
                    absent(
                        format!("{} and HEAD have no common ancestor", quoted(branch)),
                        "leave out the `...` to compare with that commit itself",
                    )
                })?
            }
        };
        Ok(Self {
            name: format!("git:{name}"),
            folder: folder.into(),
            prefix,
            commit,
            ids: Mutex::default(),
            objects: Mutex::default(),
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// `None` for a path that leaves the repository.
    fn path_from_top(&self, path: &str) -> Option<String> {
        joined(&self.prefix, path)
    }

    pub(super) fn files_under(&self, start: &str) -> Result<Vec<String>, Flaw> {
        let Some((tree, _)) = self.object(start, "info", "tree", u64::MAX)? else { return Ok(Vec::new()) };
        let listing = ask(&self.folder, &["ls-tree", "-r", "-z", "--full-tree", &tree])?.map_err(damaged)?;
        let entries = listing.split('\0').filter_map(|entry| entry.split_once('\t'));
        Ok(entries.filter(|(about, _)| about.contains(" blob ")).map(|(_, path)| path.into()).collect())
    }

    pub(super) fn way_from_top(&self) -> Vec<String> {
        self.prefix.split_terminator('/').map(Into::into).collect()
    }

    /// A tree is a run of `mode name`, a NUL and the bytes of an id.
    pub(super) fn entries(&self, path: &str) -> Result<Vec<(String, Entry)>, Flaw> {
        let Some((id, tree)) = self.object(path, "contents", "tree", u64::MAX)? else {
            return Ok(Vec::new());
        };
        let (mut rest, mut entries) = (&tree[..], Vec::new());
        while let Some(end) = memchr::memchr(0, rest) {
            let head = String::from_utf8_lossy(&rest[..end]);
            let (mode, name) = head.split_once(' ').unwrap_or_default();
            let leads_to = |kind| {
                self.object(&format!("{path}/{name}"), "info", kind, u64::MAX).map(|found| found.is_some())
            };
            let entry = match mode {
                "40000" => Some(Entry::Folder),
                "120000" if leads_to("tree")? => Some(Entry::LinkedFolder),
                "120000" => leads_to("blob")?.then_some(Entry::File),
                _ => mode.starts_with("100").then_some(Entry::File),
            };
            if let (Some(whole), Some(bytes), true) = (
                self.path_from_top(&format!("{path}/{name}")),
                rest.get(end + 1..end + 1 + id.len() / 2),
                mode.starts_with("100"),
            ) {
                self.ids.lock().unwrap_or_else(PoisonError::into_inner).insert(whole, gnd_core::hex(bytes));
            }
            entries.extend(entry.map(|entry| (name.to_owned(), entry)));
            rest = rest.get(end + 1 + id.len() / 2..).unwrap_or_default();
        }
        Ok(entries)
    }

    /// The old and new path of each file that git sees renamed in the working tree. Both are from the folder.
    pub fn renames(&self) -> Result<Vec<(String, String)>, Flaw> {
        let arguments = [
            "diff-index",
            "-z",
            "--name-status",
            "--find-renames",
            "-l10000",
            "--diff-filter=R",
            &self.commit,
            "--",
        ];
        let (listing, own) = (ask(&self.folder, &arguments)?.map_err(damaged)?, self.way_from_top());
        Ok(listing
            .split('\0')
            .collect::<Vec<_>>()
            .chunks_exact(3)
            .map(|entry| (relative(&own, entry[1]), relative(&own, entry[2])))
            .collect())
    }

    pub(super) fn has_file(&self, path: &str) -> Result<bool, Flaw> {
        Ok(self.object(path, "info", "blob", u64::MAX)?.is_some())
    }

    pub(super) fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, Flaw> {
        let (_, bytes) = self
            .object(path, "contents", "blob", limit)?
            .ok_or_else(|| damaged("it leads nowhere, or out of the repository".into()))?;
        if bytes.starts_with(b"version https://git-lfs") {
            let help = "check the commit out with `git worktree add`, run `git lfs pull` there, and give --baseline that folder";
            return Err(Flaw::new(
                "input:lfs-pointer",
                "the commit holds only a Git LFS pointer to this file",
                help,
            ));
        }
        Ok(bytes)
    }

    /// The id and the requested bytes of the object at `path`, if it is of the `wanted` kind. Links inside the repository are followed.
    fn object(
        &self,
        path: &str,
        request: &str,
        wanted: &str,
        limit: u64,
    ) -> Result<Option<(String, Vec<u8>)>, Flaw> {
        let Some(path) = self.path_from_top(path).filter(|path| !path.contains(['\n', '\r'])) else {
            return Ok(None);
        };
        let id = self.ids.lock().unwrap_or_else(PoisonError::into_inner).get(&path).cloned();
        let name = id.unwrap_or_else(|| format!("{}:{path}", self.commit));
        let mut objects = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut child, mut answers) =
            objects.take().map_or_else(|| self.start(), Ok).map_err(|error| failed(&error))?;
        let mut exchange = || {
            let broken = |error: io::Error| damaged(format!("{error}; git 2.36 or later is needed"));
            let (requests, mut header) =
                (child.stdin.as_mut().ok_or_else(|| damaged("no pipe".into()))?, String::new());
            requests.write_all(format!("{request} {name}\n").as_bytes()).map_err(broken)?;
            answers.read_line(&mut header).map_err(broken)?;
            // An object is `id type size`, and a link that cannot be followed is `why size`, with that many bytes after it.
            let (id, size, has_body) = match header.trim_end().split(' ').collect::<Vec<_>>()[..] {
                [.., "missing" | "submodule"] => return Ok(None),
                [id, kind, size] => ((kind == wanted).then(|| id.to_owned()), size, request == "contents"),
                [_, size] => (None, size, true),
                _ => return Err(broken(io::ErrorKind::UnexpectedEof.into())),
            };
            let size: u64 = size.parse().map_err(|_| damaged(header.clone()))?;
            if size > limit {
                return Err(Flaw::too_large("is larger than", limit));
            }
            let mut bytes = vec![0; if has_body { size as usize + 1 } else { 0 }];
            answers.read_exact(&mut bytes).map_err(broken)?;
            bytes.pop();
            Ok(id.map(|id| (id, bytes)))
        };
        let answer = exchange();
        if answer.is_ok() {
            *objects = Some((child, answers))
        } else {
            stop(child)
        }
        answer
    }

    fn start(&self) -> io::Result<(Child, BufReader<ChildStdout>)> {
        let mut command = git(&self.folder);
        command.args(["cat-file", "--batch-command", "--follow-symlinks"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((child, BufReader::new(answers)))
    }
}

fn damaged(cause: String) -> Flaw {
    Flaw::new(
        "baseline:git",
        format!("git cannot read this from the commit: {cause}"),
        "run `git fetch`, or give --baseline a folder",
    )
}

fn stop(mut child: Child) {
    _ = child.kill();
    _ = child.wait();
}

impl Drop for Revision {
    fn drop(&mut self) {
        if let Ok(Some((child, _))) = self.objects.get_mut().map(Option::take) {
            stop(child);
        }
    }
}
