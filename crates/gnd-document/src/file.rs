//! Reads a user's file as text, or says why it is not one.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use gnd_core::{Diagnostic, ErrorCode, Issues, Limits, Source, checked_text, lossy_text};

use crate::{Fatal, Stamp};

/// Enough to recognise a binary file before reading the rest.
const SNIFFED_BYTES: u64 = 4096;
#[cfg(unix)]
const PART_BYTES: usize = 8 << 20;

pub fn read_source(path: &Path, limits: &Limits) -> Result<Source, Issues> {
    let name = path.display().to_string();
    let refuse = |diagnostic| Issues::fatal(&Source::new(name.clone(), String::new()), diagnostic);
    let stamp = Stamp::of(path);
    let bytes = read_bytes(path, limits);
    if Stamp::of(path) != stamp {
        return Err(refuse(
            Diagnostic::error(ErrorCode::InputChanged, None, Stamp::CHANGED).help(Stamp::ADVICE),
        ));
    }
    let bytes = bytes.map_err(|fault| refuse(*fault))?;
    source_of(&name, bytes)
}

pub fn source_of(name: &str, bytes: Vec<u8>) -> Result<Source, Issues> {
    let (text, fault) = checked_text(&bytes);
    if let Some(at) = fault {
        let message = "the file is not UTF-8 or UTF-16 here, so it has another encoding or is truncated";
        let error = Diagnostic::error(ErrorCode::InputNotUtf8, Some((at..at + 3).into()), message);
        let help = "save the file as UTF-8";
        return Err(Issues::fatal(&Source::new(name.into(), text.into()), error.help(help)));
    } else if text.trim_start().is_empty() {
        return Err(Issues::fatal(&Source::new(name.into(), String::new()), empty()));
    }
    // A population may be large, so bytes that are the text already are not copied.
    Ok(match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            Source::new(name.into(), String::from_utf8(bytes).unwrap_or_default())
        }
        text => Source::new(name.into(), text.into()).decoded_from(bytes),
    })
}

pub(crate) fn empty() -> Diagnostic {
    Diagnostic::error(ErrorCode::InputEmpty, None, "the file is empty")
        .help("check that the step which writes it ran")
}

fn read_bytes(path: &Path, limits: &Limits) -> Result<Vec<u8>, Fatal> {
    if path.is_dir() {
        let error = Diagnostic::error(ErrorCode::InputDirectory, None, "this is a directory, not a file");
        return Err(error.help("name a YAML or JSON file").into());
    }
    let too_large = || {
        let message = format!("the file is larger than the limit of {} bytes", limits.file_bytes);
        Diagnostic::error(ErrorCode::InputTooLarge, None, message)
            .help("raise the limit with --max-file-bytes")
            .into()
    };
    let failed = |error| unreadable(path, &error);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    if size > limits.file_bytes {
        return Err(too_large());
    }
    // A pipe has no size to ask for, so the read itself is bounded too.
    let mut file = file.take(limits.file_bytes.saturating_add(1));
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize + 1).map_err(|error| failed(error.into()))?;
    file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes).map_err(failed)?;
    if lossy_text(&bytes).contains('\0') {
        let message = "the file is not UTF-8 text: it holds NUL bytes, as do gzip, a workbook, and UTF-16 without its mark";
        let help = "name a YAML or JSON file in UTF-8; in PowerShell, save it with `Out-File -Encoding utf8`";
        return Err(Diagnostic::error(ErrorCode::InputNotUtf8, None, message).help(help).into());
    }
    #[cfg(unix)]
    if size > PART_BYTES as u64 {
        // The room was there a moment ago, so the allocation of zeroed pages, which cannot report failure, will find it.
        drop(bytes);
        bytes = read_in_parts(file.get_mut(), size).map_err(failed)?;
        file.set_limit((limits.file_bytes - size).saturating_add(1));
    }
    file.read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limits.file_bytes { Err(too_large()) } else { Ok(bytes) }
}

/// The first `size` bytes, on every thread: most of the time goes to the first touch of each page of memory.
#[cfg(unix)]
fn read_in_parts(file: &mut File, size: u64) -> io::Result<Vec<u8>> {
    use std::io::{Seek, SeekFrom};
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    let mut bytes = vec![0; size as usize];
    let parts = bytes.par_chunks_mut(PART_BYTES).enumerate();
    parts.try_for_each(|(at, part)| file.read_exact_at(part, (at * PART_BYTES) as u64))?;
    file.seek(SeekFrom::Start(size)).map(|_| bytes)
}

fn unreadable(path: &Path, error: &io::Error) -> Fatal {
    if error.kind() != ErrorKind::NotFound {
        return Diagnostic::error(ErrorCode::InputUnreadable, None, format!("cannot read the file: {error}"))
            .into();
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = folder.read_dir().into_iter().flatten().flatten().take(10_000);
    let neighbours: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let help = match gnd_core::words::nearest(&name, neighbours.iter().map(String::as_str)) {
        Some(near) if near != name => format!("did you mean `{}`?", path.with_file_name(near).display()),
        _ => "check the path; it is relative to the current directory".into(),
    };
    Diagnostic::error(ErrorCode::InputMissing, None, "no such file: it does not exist").help(help).into()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_file_of_several_parts_is_read_whole(v: &verdict::Verdict) {
        let file = tempfile::NamedTempFile::new().unwrap();
        v.p_all("it is, at the limit", [PART_BYTES + 1, 2 * PART_BYTES], |&size| {
            let mut written = b"0123456789\n".repeat(size / 11 + 1);
            written.truncate(size);
            std::fs::write(&file, &written).unwrap();
            let limits = Limits { file_bytes: size as u64, ..Limits::DEFAULT };
            read_bytes(file.path(), &limits).is_ok_and(|read| read == written)
        });
    }
}
