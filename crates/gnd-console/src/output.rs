//! Where reports go: `--format`, `--output` and `--color`.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ColorChoice};
use gnd_core::words::suggestion;
use gnd_report::{Format, Options, Report, text};

use crate::atomic;
use crate::progress::Progress;
use crate::refusal::{INTERNAL, Refusal};
use crate::repository::{resolved, rooted_paths};

#[derive(Args, Default)]
#[command(next_help_heading = "Reports")]
pub struct Outputs {
    /// How to write the report on stdout [default: text]
    #[arg(long, value_parser = formats(|_| true))]
    format: Option<Format>,
    /// Also write the report to a file, or with `-` to stdout; may be repeated
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = output)]
    files: Vec<(Format, PathBuf)>,
    /// When to colour the text; `auto` does so on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", value_enum, default_value_t = ColorChoice::Auto)]
    color: ColorChoice,
}

fn named(name: &str) -> Result<Format, String> {
    let found = Format::ALL.iter().find(|known| known.1 == name).map(|known| known.0);
    found.ok_or_else(|| {
        format!("`{name}` is no format; {}", suggestion(name, Format::ALL.map(|known| known.1)))
    })
}

pub fn formats(is_offered: fn(Format) -> bool) -> impl TypedValueParser<Value = Format> {
    let offered = Format::ALL.into_iter().filter(|known| is_offered(known.0));
    PossibleValuesParser::new(offered.map(|(_, name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| named(&name))
}

fn output(text: &str) -> Result<(Format, PathBuf), String> {
    match text.split_once('=') {
        Some((format, file)) if !file.is_empty() => Ok((named(format)?, file.into())),
        _ => Err("write a format and a file, such as `sarif=gnd.sarif`".into()),
    }
}

fn is_stdout(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

impl Outputs {
    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.format.into_iter().chain(self.files.iter().map(|file| file.0))
    }

    /// The formats of stdout. Annotations are meant for a log, so they alone join the text rather than replace it.
    fn printed(&self) -> Vec<Format> {
        let asked = self.files.iter().filter(|file| is_stdout(&file.1)).map(|file| file.0);
        let usual = asked.clone().all(|format| format == Format::Github).then_some(Format::Text);
        self.format.or(usual).into_iter().chain(asked).collect()
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|file| &file.1).filter(|path| !is_stdout(path))
    }

    /// Finds what can be found before the work is done.
    pub fn validate(&self) -> Result<(), String> {
        if !matches!(self.printed()[..], [_] | [Format::Text, Format::Github]) {
            return Err("stdout holds one format, or text and then github; give the others a file".into());
        }
        let mut seen = std::collections::HashSet::new();
        for path in self.paths() {
            if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
                return Err(format!("--output needs a file, and {} is a folder", path.display()));
            } else if !seen.insert(resolved(path)) && !is_stream(path) {
                return Err(format!(
                    "--output names {} twice; give each format its own file",
                    path.display()
                ));
            }
        }
        Ok(())
    }

    /// A check never changes its inputs.
    fn spare_the_inputs(&self, report: &Report) -> Result<(), Refusal> {
        let replaced: Vec<PathBuf> =
            self.paths().filter(|path| path.is_file()).map(|path| resolved(path)).collect();
        if replaced.is_empty() {
            return Ok(());
        }
        let placed = report.judgement().into_iter().flat_map(|judgement| &judgement.files).map(Path::new);
        let mut inputs = report.inputs.iter().map(PathBuf::as_path).chain(placed);
        let read = inputs.find(|input| replaced.contains(&resolved(input)));
        read.or_else(|| mentioned(&replaced, report)).map_or(Ok(()), |input| {
            let input = input.display();
            Err(Refusal::usage(format!(
                "--output would replace {input}, which this check reads; name another file"
            )))
        })
    }

    fn stream<S: RawStream + AsLockedWrite + 'static>(&self, raw: S) -> (Box<dyn Write>, bool) {
        let is_coloured = match self.color {
            ColorChoice::Auto => AutoStream::choice(&raw) != anstream::ColorChoice::Never,
            chosen => chosen == ColorChoice::Always,
        };
        (if is_coloured { Box::new(AutoStream::always(raw)) } else { Box::new(raw) }, is_coloured)
    }

    /// JSON holds the issues, and promises to be all that is written.
    pub fn warn(&self, report: &Report) {
        if self.printed() != [Format::Json] {
            let (stderr, is_coloured) = self.stream(io::stderr().lock());
            _ = text::write_issues(report, is_coloured, &mut BufWriter::new(stderr));
        }
    }

    /// Writes the report in every format that was asked for, and returns the exit code.
    pub fn finish(&self, mut report: Report, progress: &Progress, options: Options) -> Result<u8, Refusal> {
        if self.formats().any(Format::is_rooted) {
            report.rooted_paths = rooted_paths(&report);
        }
        self.write(&report, progress, options, |format, options, out| format.write(&report, options, out))?;
        // The process is about to end, and that frees it sooner.
        Ok(std::mem::ManuallyDrop::new(report).outcome().exit_code())
    }

    /// Writes every output that it can. A file of text starts with the issues of `report`.
    pub fn write(
        &self,
        report: &Report,
        progress: &Progress,
        options: Options,
        write: impl Fn(Format, Options, &mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Refusal> {
        let _work = gnd_core::memory::Work::start("writing the report".into());
        self.spare_the_inputs(report)?;
        self.warn(report);
        // The files come first, since stdout may wait on a pager.
        let save = |(format, path): &(Format, PathBuf)| {
            progress.stage(&format!("writing {}", path.display()));
            let saved = save(path, |out| {
                (*format == Format::Text).then(|| text::write_issues(report, false, out)).transpose()?;
                write(*format, options, out)
            });
            saved.map_err(|error| {
                Refusal::new(INTERNAL, format!("cannot write {}: {error}; check --output", path.display()))
            })
        };
        let saved: Vec<_> =
            progress.during(|| self.files.iter().filter(|file| !is_stdout(&file.1)).map(save).collect());
        let (stdout, is_coloured) = self.stream(io::stdout().lock());
        let mut formats = self.printed().into_iter();
        let width = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
        buffered(stdout, |out| {
            formats.try_for_each(|format| write(format, Options { is_coloured, width, ..options }, out))
        })?;
        saved.into_iter().collect()
    }
}

/// A rule file that did not load cannot say what it reads, so any of `files` that it mentions counts as read.
fn mentioned<'f>(files: &'f [PathBuf], report: &Report) -> Option<&'f Path> {
    const SEARCHED_BYTES: u64 = 1 << 20;
    let model =
        Some(Path::new(&report.request.model)).filter(|it| report.model.digest.is_none() && it.is_file())?;
    let mut bytes = Vec::new();
    _ = File::open(model).ok()?.take(SEARCHED_BYTES).read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let is_named =
        |file: &&Path| file.file_name().is_some_and(|name| text.contains(&*name.to_string_lossy()));
    files.iter().map(PathBuf::as_path).find(is_named)
}

/// A pipe or a device cannot be replaced.
fn is_stream(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path == "/dev/stderr" || path.exists() && !path.is_file()
}

/// Replaces the file whole, or appends to a pipe or a device.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if is_stream(path) {
        let mut out = BufWriter::new(File::options().append(true).open(path)?);
        return write(&mut out).and_then(|()| out.flush());
    }
    let path = resolved(path);
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    atomic::draft(&path, write)?.persist(&path).map(drop).map_err(|failure| failure.error)
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Refusal> {
    buffered(io::stdout().lock(), write)
}

static IS_PRINTING: AtomicBool = AtomicBool::new(false);

/// Whether part of the output may have reached stdout.
pub fn is_printing() -> bool {
    IS_PRINTING.load(Relaxed)
}

fn buffered(stdout: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Refusal> {
    IS_PRINTING.store(true, Relaxed);
    let mut out = BufWriter::with_capacity(1 << 16, stdout);
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader that has seen enough changes no verdict.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Refusal::new(INTERNAL, format!("cannot write the report: {error}")))
        }
        _ => Ok(()),
    }
}
