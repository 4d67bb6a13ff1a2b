//! Runs the `git` program: for one answer, or as a server of objects.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::thread::JoinHandle;

use gnd_core::ErrorCode;
use gnd_facts::SourceError;

pub(super) fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // Inside a hook these are set, and would make git take `folder` for the top.
    git.current_dir(Path::new(".").join(folder)).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    git.env("LC_ALL", "C").arg("--literal-pathspecs");
    git
}

fn not_run(error: io::Error) -> SourceError {
    let message = format!("cannot run `git`: {error}");
    SourceError::new(ErrorCode::BaselineGit, message, "install git, or give --baseline a folder")
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> SourceError {
    SourceError::new(
        ErrorCode::BaselineGit,
        format!("git cannot read this from the commit: {cause}"),
        "make sure that `git checkout` could write it, with the remote and any filter at hand, or give --baseline a folder",
    )
}

/// The line that says why git gave up.
fn complaint(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let fatal = text.lines().find_map(|line| line.strip_prefix("fatal: "));
    fatal.or(text.lines().next()).unwrap_or_default().into()
}

/// What the command printed, or else its complaint.
pub(super) fn ask(mut git: Command, arguments: &[&str]) -> Result<Result<String, String>, SourceError> {
    let output = git.args(arguments).stdin(Stdio::null()).output().map_err(not_run)?;
    let printed = String::from_utf8_lossy(&output.stdout);
    Ok(match output.status.success() {
        true => Ok(printed.strip_suffix('\n').unwrap_or(&printed).into()),
        false => Err(complaint(&output.stderr)),
    })
}

/// A running `git cat-file --batch`. After an error it is out of step, and must be dropped.
pub(super) struct CatFile {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// A filter that reports its progress would block on a pipe that nobody reads.
    stderr: Option<JoinHandle<Vec<u8>>>,
}

impl CatFile {
    pub(super) fn start(mut git: Command, options: &[&str]) -> Result<Self, SourceError> {
        git.args(["cat-file", "--batch"]).args(options);
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git.spawn().map_err(not_run)?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((requests, answers), mut stderr) = pipes.ok_or_else(|| unreadable("it has no pipes"))?;
        let stderr = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            _ = stderr.read_to_end(&mut bytes);
            bytes
        });
        Ok(Self { child, requests, answers: BufReader::new(answers), stderr: Some(stderr) })
    }

    /// An object as it is stored.
    pub(super) fn stored(&mut self, id: &str) -> Result<Vec<u8>, SourceError> {
        let mut bytes = vec![0; self.request(&format!("{id}\n"))? as usize + 1];
        self.answers.read_exact(&mut bytes).map_err(|_| self.ended())?;
        bytes.pop();
        Ok(bytes)
    }

    /// A blob as a checkout would write it at `path`. This needs the option `--filters`.
    pub(super) fn filtered(&mut self, id: &str, path: &str, limit: u64) -> Result<Vec<u8>, SourceError> {
        // Git announces the size before the filters. So the end is marked by its answer to a name that no object has.
        let no_object = format!("end..{id}");
        let end = format!("\n{no_object} missing\n");
        let path = path.replace(['\n', '\r'], "?");
        let size = self.request(&format!("{id} {path}\n{no_object}\n"))?;
        let too_large = || SourceError::too_large("is larger than", limit);
        if size > limit {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(size as usize + end.len());
        while !bytes.ends_with(end.as_bytes()) {
            let arrived = self.answers.fill_buf().unwrap_or_default();
            let length = arrived.len();
            bytes.extend_from_slice(arrived);
            self.answers.consume(length);
            if length == 0 {
                return Err(self.ended());
            } else if bytes.len().saturating_sub(end.len()) as u64 > limit {
                return Err(too_large());
            }
        }
        bytes.truncate(bytes.len() - end.len());
        Ok(bytes)
    }

    /// Returns the size of the first object that is asked for.
    fn request(&mut self, lines: &str) -> Result<u64, SourceError> {
        let mut header = String::new();
        let sent = self.requests.write_all(lines.as_bytes());
        if sent.and_then(|()| self.answers.read_line(&mut header)).unwrap_or(0) == 0 {
            return Err(self.ended());
        }
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse().ok());
        size.ok_or_else(|| unreadable("this clone lacks the object, and could not fetch it"))
    }

    fn ended(&mut self) -> SourceError {
        _ = self.child.kill();
        let stderr = self.stderr.take().and_then(|reader| reader.join().ok());
        unreadable(complaint(&stderr.unwrap_or_default()))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
