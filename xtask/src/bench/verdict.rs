//! `cargo verdict`: the lint beside syn alone, and a sweep of a million records.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value as Json;

use super::measure::measure;
use super::table::{self, Bar};
use super::{build, cargo};

const LINES: usize = 1_000_000;
const RECORDS: usize = 1_000_000;
const SWEEP_MEGABYTES: f64 = 300.0;

pub(super) fn run(scratch: &Path) -> anyhow::Result<()> {
    let program = build(&["build", "--release", "-p", "cargo-verdict"])?;
    let peer = build(&["build", "--release", "-p", "cargo-verdict", "--bench", "syn_alone"])?;
    // A child's peak memory starts at its parent's, so the sweeps come before much has been read.
    for (workload, claims_a_file) in
        [("a million claims in 1,000 files", 1000), ("a million files of one claim", 1)]
    {
        let folder = scratch.join(format!("records-{claims_a_file}"));
        write_records(&folder, claims_a_file)?;
        let mut sweep = Command::new(&program);
        sweep.args(["sweep", "--backends", "a,b", "--format", "json"]).arg(&folder);
        let [sweep] = measure([(sweep, 1)], 1, scratch)?;
        let counts = &sweep.output["counts"];
        ensure!(
            counts["findings"] == RECORDS / 2000 && counts["evaluated"] == RECORDS - RECORDS / 1000,
            "{counts}"
        );
        table::row_within(&format!("sweep, {workload}"), &sweep, SWEEP_MEGABYTES);
    }

    let sources = scratch.join("sources");
    let files = copy_sources(&sources)?;
    let (mut lint, mut syn) = (Command::new(&program), Command::new(peer));
    lint.args(["lint", "--format", "json"]).arg(&sources);
    syn.arg(&sources);
    let [ours, theirs] = measure([(lint, 1), (syn, 1)], 9, scratch)?;
    let coverage = &ours.output["coverage"];
    ensure!(
        coverage["files"]["facts"] == files && theirs.output == files && coverage["tests"]["facts"] != 0,
        "of {files} files, syn parsed {}, and the lint read {coverage}",
        theirs.output
    );
    table::row("lint, a million lines", &ours, "syn alone", &theirs, Bar::within(1.5, 2.0));
    Ok(())
}

/// Every label differs, which is the most that memory can be asked to hold, but one in 1,000 is skipped by both runs.
fn write_records(folder: &Path, claims_a_file: usize) -> std::io::Result<()> {
    for backend in ["a", "b"] {
        fs::create_dir_all(folder.join(backend))?;
        for first in (0..RECORDS / 2).step_by(claims_a_file) {
            let test = format!("shop/prices/rounding::of_the_case_{first}");
            let mut out = BufWriter::new(File::create(folder.join(backend).join(format!("{first}.tsv")))?);
            writeln!(out, "OCANNL_TOOL_VERDICT_ACTION\t{test}\t.")?;
            for claim in first..first + claims_a_file {
                match claim % 1000 {
                    0 => {
                        writeln!(out, "OCANNL_TOOL_VERDICT_SKIP\tbackend\t{test}\tthe price {claim} is fused")
                    }
                    _ => writeln!(
                        out,
                        "OCANNL_TOOL_VERDICT_EVALUATED\t{test}\ton {backend}, the price {claim} is rounded"
                    ),
                }?;
            }
            writeln!(out, "OCANNL_TOOL_VERDICT_END").and_then(|()| out.flush())?;
        }
    }
    Ok(())
}

/// Real code: of the crates that `Cargo.lock` pins, those with tests, by name, until there are enough lines.
fn copy_sources(into: &Path) -> anyhow::Result<usize> {
    let metadata = cargo().args(["metadata", "--locked", "--format-version=1"]).output()?.stdout;
    let metadata: Json = serde_json::from_slice(&metadata).context("cargo metadata failed")?;
    let packages = metadata["packages"].as_array().into_iter().flatten().filter(|it| !it["source"].is_null());
    let folders = packages.filter_map(|package| Path::new(package["manifest_path"].as_str()?).parent());
    let (mut files, mut lines) = (0, 0);
    for folder in folders.filter(|folder| folder.join("tests").is_dir()) {
        let mut pending: Vec<PathBuf> = vec![folder.into()];
        while let Some(path) = pending.pop().filter(|_| lines < LINES) {
            if path.is_dir() && !path.ends_with("ui") {
                let mut inner =
                    path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
                inner.sort();
                pending.extend(inner);
            } else if path.extension().is_some_and(|it| it == "rs") {
                let (text, copy) = (
                    fs::read_to_string(&path)?,
                    into.join(path.strip_prefix(folder.parent().unwrap_or(folder))?),
                );
                copy.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(copy, &text)?;
                (files, lines) = (files + 1, lines + text.lines().count());
            }
        }
    }
    ensure!(lines >= LINES, "the crates with tests have only {lines} lines");
    Ok(files)
}
