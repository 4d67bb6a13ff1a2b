//! The rows, as the JSON that `rows.js` reads.

use std::io::{self, Write};

use foldhash::HashMap;
use gnd_core::words::printable;
use serde_json::{Value as Json, json};

use crate::rows::{Tally, novelty_word};
use crate::{Judgement, Report};

pub(super) fn write(
    report: &Report,
    judgement: &Judgement,
    quotas: &[Tally],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (mut files, mut file_numbers) = (Vec::new(), HashMap::default());
    out.write_all(b"{\"rules\":[")?;
    for (at, (verdict, quota)) in judgement.all().zip(quotas).enumerate() {
        write!(out, "{}\n{{\"rows\":[", if at == 0 { "" } else { "," })?;
        let rows = verdict.fresh_rows(judgement).take(quota.fresh);
        let mut tables: Vec<&[(String, usize)]> = Vec::new();
        for (at, row) in rows.chain(verdict.standing_rows(judgement).take(quota.standing)).enumerate() {
            if tables.last() != Some(&row.headings()) {
                tables.push(row.headings());
            }
            let (file, line) = row.place().unwrap_or_default();
            let file = *file_numbers.entry(file).or_insert_with(|| {
                files.push(printable(report.rooted(file)));
                files.len() - 1
            });
            let cells: Vec<Json> = row.cells().iter().map(|(cell, _)| printable(cell).into()).collect();
            let remark = row.remark();
            let novelty = novelty_word(row.novelty);
            let row = json!([tables.len() - 1, novelty, file, line, cells, printable(&remark)]);
            write!(out, "{}{}", if at == 0 { "" } else { "," }, embedded(&row))?;
        }
        let headings = |headings: &&[(String, usize)]| {
            headings.iter().map(|(name, _)| printable(name)).collect::<Json>()
        };
        let headings = embedded(&tables.iter().map(headings).collect());
        let all = verdict.tally();
        let left_out = json!({ "new": all.fresh - quota.fresh, "standing": all.standing - quota.standing });
        write!(out, "],\"headings\":{headings},\"leftOut\":{left_out}}}")?;
    }
    write!(out, "],\"files\":{}}}", embedded(&files.into()))
}

/// Without `<`, nothing can end the element that it stands in.
fn embedded(json: &Json) -> String {
    json.to_string().replace('<', "\\u003c")
}
