//! Record files: what one scope evaluated, skipped and failed. Users store them, so the format does not change.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::lines::one_line;

/// The folder that `VERDICT_RECORDS` names.
pub(crate) fn folder() -> Option<PathBuf> {
    std::env::var_os("VERDICT_RECORDS").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// One line of a record, with its line end.
pub(crate) fn line<'a>(kind: &str, fields: impl IntoIterator<Item = &'a str>) -> String {
    let escaped = |field: &str| {
        one_line(&field.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r"))
    };
    fields
        .into_iter()
        .fold(format!("OCANNL_TOOL_VERDICT_{kind}"), |line, field| line + "\t" + &escaped(field))
        + "\n"
}

/// Starts the record of `executable`, in place of that of an earlier try. `variant` tells apart scopes of one name.
pub(crate) fn create(folder: &Path, executable: &str, variant: &str) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let mut file = File::create(folder.join(file_name(executable, variant)))?;
    let working_folder = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
    let arguments = arguments();
    file.write_all(
        line("ACTION", [executable, &working_folder].into_iter().chain(arguments.iter().map(String::as_str)))
            .as_bytes(),
    )?;
    Ok(file)
}

/// Tells `cargo verdict run` what a claim was skipped on, for which a record has no field. It is only shown, so a
/// failure to write it is none of the test's.
pub(crate) fn note_reason(skip: [&str; 3], on: &str) {
    let file =
        std::env::var_os("VERDICT_REASONS").map(|path| File::options().create(true).append(true).open(path));
    if let Some(Ok(mut file)) = file {
        _ = file.write_all(line("REASON", skip.into_iter().chain([on])).as_bytes());
    }
}

pub(crate) fn arguments() -> Vec<String> {
    std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect()
}

fn file_name(executable: &str, variant: &str) -> String {
    /// How many scopes of each name this process has opened.
    static OPENED: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());
    let key = format!("{executable}\0{variant}");
    let ordinal = *OPENED
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(key.clone())
        .and_modify(|count| *count += 1)
        .or_insert(1);
    // FNV-1a, since the standard hasher may change between releases.
    let hash = key
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let readable: String =
        executable.chars().take(120).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!("{readable}-{hash:016x}-{ordinal}.tsv")
}
