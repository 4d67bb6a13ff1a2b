//! `gnd._native`, which the Python package wraps.

mod rows;
mod streams;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use gnd::embedded::Call;
use gnd_core::cell::Instant;
use gnd_report::{Format, Options, Resolved, text};
use gnd_sources::tables::Frames;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

gnd::use_the_allocator!();

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Arguments<'py> {
    rules: PathBuf,
    text: Option<String>,
    facts: BTreeMap<String, Bound<'py, PyAny>>,
    now: Option<String>,
    vars: Vec<(String, String)>,
    select: Vec<String>,
    exclude: Vec<String>,
}

impl Arguments<'_> {
    fn call(self) -> PyResult<Call> {
        gnd_interrupt::leave_signals_alone();
        let Self { rules, text, facts, now, vars, select, exclude } = self;
        let frame = |(name, stream): (String, _)| streams::frame(&name, &stream).map(|frame| (name, frame));
        let instant = |text: String| {
            let message = format!("now={text:?} is no date; write one such as 2026-01-31T09:30Z");
            Instant::read(&text, None).map_err(|_| PyValueError::new_err(message))
        };
        let frames = facts.into_iter().map(frame).collect::<PyResult<_>>()?;
        let now = now.map(instant).transpose()?;
        Ok(Call {
            rules,
            text,
            frames,
            now,
            vars,
            select,
            exclude,
            baseline: None,
            resolved: Resolved::Fail,
            allow_vacuous: false,
        })
    }
}

/// A report, and the frames that its rows are in.
#[pyclass(frozen, module = "gnd._native")]
struct Run {
    report: gnd_report::Report,
    frames: Frames,
}

/// A rule's name, verdict, message, subjects, and new and known violations.
type Summary = (String, &'static str, String, usize, usize, usize);

#[pymethods]
impl Run {
    fn exit_code(&self) -> u8 {
        self.report.outcome().exit_code()
    }

    fn results(&self) -> Vec<Summary> {
        let results = self.report.results().into_iter();
        results.map(|it| (it.name, it.verdict, it.message, it.subjects, it.new, it.known)).collect()
    }

    fn render(&self, py: Python<'_>, format: &str) -> PyResult<String> {
        let known = Format::ALL.into_iter().find(|known| known.1 == format);
        let (format, ..) = known.ok_or_else(|| PyValueError::new_err(format!("{format:?} is no format")))?;
        py.detach(|| {
            let mut bytes = Vec::new();
            if format == Format::Text {
                text::write_issues(&self.report, false, &mut bytes)?;
            }
            format.write(&self.report, Options::default(), &mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        })
    }

    fn rows<'py>(&self, py: Python<'py>, rule: usize) -> PyResult<Bound<'py, PyCapsule>> {
        let batch = py.detach(|| rows::of_rule(&self.report, rule, &self.frames));
        streams::capsule(py, batch.map_err(|error| PyValueError::new_err(error.to_string()))?)
    }
}

#[pyfunction]
fn check(
    py: Python<'_>,
    arguments: Arguments<'_>,
    baseline: Option<PathBuf>,
    resolved: &str,
    allow_vacuous: bool,
) -> PyResult<Run> {
    let resolved = match resolved {
        "fail" => Resolved::Fail,
        "allow" => Resolved::Allow,
        "prune" => Resolved::Prune,
        other => {
            return Err(PyValueError::new_err(format!(
                "resolved={other:?} is none of \"fail\", \"allow\" and \"prune\""
            )));
        }
    };
    let call = Call { baseline, resolved, allow_vacuous, ..arguments.call()? };
    let frames = call.frames.clone();
    Ok(Run { report: py.detach(|| call.check()).map_err(PyValueError::new_err)?, frames })
}

#[pyfunction]
fn snapshot(py: Python<'_>, arguments: Arguments<'_>, file: PathBuf, force: bool) -> PyResult<Run> {
    let call = arguments.call()?;
    let report = py.detach(|| call.snapshot(file, force)).map_err(PyValueError::new_err)?;
    Ok(Run { report, frames: Frames::new() })
}

#[pyfunction]
fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| gnd::cli::main(words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Run, check, command, snapshot};
}
