//! Tells a file's format from its first bytes and its name, and hands it to that reader.

use std::io::Read;

use gnd_core::{ErrorCode, Limits};
use gnd_facts::SourceError;

use super::blocks::Blocks;
use super::compression::Compression;
use super::opened::Opened;
use super::request::TableRequest;
use super::sink::Sink;
use super::{Header, csv, json};
use crate::store::Content;

#[derive(Clone, Copy, PartialEq)]
enum FileFormat {
    Csv,
    Json,
    Parquet,
    Arrow,
    Xlsx,
    Sqlite,
}

impl FileFormat {
    fn of_name(path: &str) -> Option<Self> {
        let name = path.to_lowercase();
        Some(
            match name
                .trim_end_matches(".gz")
                .trim_end_matches(".zst")
                .trim_end_matches(".zstd")
                .rsplit_once('.')?
                .1
            {
                "csv" | "tsv" | "psv" | "tab" => Self::Csv,
                "json" | "jsonl" | "ndjson" => Self::Json,
                "parquet" | "pq" => Self::Parquet,
                "arrow" | "arrows" | "feather" | "ipc" => Self::Arrow,
                "xlsx" | "xlsm" => Self::Xlsx,
                "sqlite" | "sqlite3" | "db" => Self::Sqlite,
                _ => return None,
            },
        )
    }

    /// The name of the format, which in lower case is that of its Cargo feature.
    fn spoken(self) -> &'static str {
        ["CSV", "JSON", "Parquet", "Arrow", "xlsx", "SQLite"][self as usize]
    }
}

/// Whether the name is that of a format which can be read.
pub fn is_table_file(path: &str) -> bool {
    FileFormat::of_name(path).is_some()
}

pub(super) fn is_sqlite(path: &str, content: &Content) -> bool {
    matches!(sniff(path, content), Ok((FileFormat::Sqlite, _)))
}

/// Whether the start of a text file without a name is that of JSON.
fn starts_like_json(content: &Content, compression: Option<Compression>) -> Result<bool, SourceError> {
    let stored = content.reader()?;
    let text = match compression {
        Some(compression) => compression.decoder(stored)?,
        None => stored,
    };
    let mut start = Vec::new();
    // Its reader says what is wrong with it.
    _ = text.take(256).read_to_end(&mut start);
    let marks = gnd_core::lossy_text(&start).replace(char::is_whitespace, "");
    Ok(["{\"", "[{", "[\"", "[]"].iter().any(|opening| marks.starts_with(opening)))
}

fn sniff(path: &str, content: &Content) -> Result<(FileFormat, Option<Compression>), SourceError> {
    let mut start = Vec::new();
    content.reader()?.take(64).read_to_end(&mut start).map_err(|error| SourceError::unreadable(&error))?;
    let foreign = |what: &str, help: &str| {
        Err(SourceError::new(ErrorCode::FactsFormat, format!("this is {what}"), help))
    };
    let named = FileFormat::of_name(path);
    let compression = Compression::of_start(&start);
    let format = match (&start[..], named) {
        ([b'P', b'A', b'R', b'1', ..], None | Some(FileFormat::Parquet))
        | ([b'P', b'A', b'R', b'1', 0..=0x1F, ..], _) => FileFormat::Parquet,
        ([b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xFF, 0xFF, 0xFF, 0xFF, ..], _) => FileFormat::Arrow,
        ([b'P', b'K', 3, 4, ..], _) => FileFormat::Xlsx,
        _ if start.starts_with(b"SQLite format 3\0") => FileFormat::Sqlite,
        _ if start.starts_with(b"version https://git-lfs") => {
            let message = "this is a Git LFS pointer, not the file itself";
            let help = "run `git lfs pull`; on GitHub, check out with `lfs: true`";
            return Err(SourceError::new(ErrorCode::InputLfsPointer, message, help));
        }
        ([0xD0, 0xCF, 0x11, 0xE0, ..], _) => {
            return foreign("an old or an encrypted workbook", "save it as .xlsx, without a password");
        }
        ([0xFD, b'7', b'z', b'X', b'Z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..], _) => {
            return foreign("compressed, but not with gzip or zstd", "decompress it first");
        }
        (_, Some(text @ (FileFormat::Csv | FileFormat::Json))) => text,
        ([], _) => return Err(empty()),
        (_, Some(named)) if compression.is_some() => {
            return foreign(&format!("a compressed {} file", named.spoken()), "decompress it first");
        }
        (_, Some(named)) => {
            let what = format!("no {} file, whatever its name", named.spoken());
            return foreign(&what, "export it again, or correct its extension");
        }
        (_, None) if starts_like_json(content, compression)? => FileFormat::Json,
        (_, None) => FileFormat::Csv,
    };
    Ok((format, compression))
}

pub(super) fn empty() -> SourceError {
    let message = "the file is empty: it has not even a header";
    SourceError::new(ErrorCode::InputEmpty, message, "check that the step which writes it ran")
}

pub(super) fn read(
    path: &str,
    file: &Opened,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let content = &file.content;
    #[cfg(feature = "sqlite")]
    if gnd_core::locked(&file.database).is_some() {
        // Closing any other handle of the file would release SQLite's locks on it.
        return super::guard::unless_it_panics(|| super::sqlite::read(file, request, sink))?;
    }
    let (format, compression) = sniff(path, content)?;
    let blocks = || Blocks::new(content, compression, request);
    match format {
        FileFormat::Csv => csv::read(blocks, request, sink),
        FileFormat::Json => json::read(blocks()?, request, sink),
        #[cfg(feature = "parquet")]
        FileFormat::Parquet => super::parquet::read(content, request, sink),
        #[cfg(feature = "arrow")]
        FileFormat::Arrow => super::guard::unless_it_panics(|| super::arrow::read(content, request, sink))?,
        #[cfg(feature = "xlsx")]
        FileFormat::Xlsx => super::guard::unless_it_panics(|| super::xlsx::read(content, request, sink))?,
        #[cfg(feature = "sqlite")]
        FileFormat::Sqlite => super::guard::unless_it_panics(|| super::sqlite::read(file, request, sink))?,
        #[allow(unreachable_patterns, reason = "it is reached in a build without some feature")]
        _ => {
            let help = format!("build it with the feature `{}`", format.spoken().to_lowercase());
            let message = format!("this gnd was built without {}", format.spoken());
            Err(SourceError::new(ErrorCode::FactsFormat, message, help))
        }
    }
}

#[cfg_attr(not(feature = "xlsx"), expect(unused_variables, reason = "only workbooks expand"))]
pub(super) fn parts(
    path: &str,
    file: &Opened,
    limits: &Limits,
) -> Result<Option<(&'static str, Vec<String>)>, SourceError> {
    let content = &file.content;
    Ok(match sniff(path, content)?.0 {
        #[cfg(feature = "xlsx")]
        FileFormat::Xlsx => {
            Some(("sheet", super::guard::unless_it_panics(|| super::xlsx::sheets(content, limits))??))
        }
        #[cfg(feature = "sqlite")]
        FileFormat::Sqlite => Some(("table", super::sqlite::tables(file)?)),
        _ => None,
    })
}

/// The one of `names` that the setting picks, if it is set.
#[cfg(any(feature = "sqlite", feature = "xlsx"))]
pub(super) fn picked<'a>(
    setting: &str,
    wanted: Option<&String>,
    names: &'a [String],
) -> Result<Option<&'a String>, SourceError> {
    use gnd_core::cell::column_key;
    let Some(wanted) = wanted else { return Ok(None) };
    let found = names.iter().find(|name| column_key(name) == column_key(wanted));
    found.map(Some).ok_or_else(|| {
        let message = format!("the file has no {setting} {}", gnd_core::words::quoted(wanted));
        let help = gnd_core::words::suggestion(wanted, names.iter().map(String::as_str));
        SourceError::new(ErrorCode::FactsUnknownPart, message, help)
    })
}

#[cfg(any(feature = "sqlite", feature = "xlsx"))]
pub(super) fn unpicked(setting: &str, names: &[String]) -> SourceError {
    use gnd_core::words::{listed, quoted};
    if names.is_empty() {
        return empty();
    }
    let help = format!("set `{setting}` to {}", listed(names.iter().map(|name| quoted(name)), "or"));
    let message = format!("the file has {} {setting}s, and nothing says which is meant", names.len());
    SourceError::new(ErrorCode::FactsAmbiguousPart, message, help)
}
