//! Finds the ranges that may overlap another, in one sorted pass.

use crate::cell::Cell;
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::readings::Readings;

/// The rows to send, among those with `keys`. They hold each one that overlaps another or ends before it starts.
pub(crate) fn suspects(readings: Readings, keys: &[String], ends: [&Cell; 2]) -> Compiled<Inexact> {
    let recheck = |cell: &Cell| match () {
        () if ends.iter().all(|end| end.kind.is_instant()) && !cell.is_verbatim => {
            Ok(readings.instant_of_cell(cell)?.value.recheck)
        }
        () if ends.iter().all(|end| end.kind.is_number()) => {
            Ok(cell.recheck.clone().or(readings.infinite(cell)))
        }
        () => unsupported("its ranges are not columns of numbers or dates"),
    };
    let recheck = recheck(ends[0])?.or(recheck(ends[1])?);
    let [from, to] = readings.identities(ends)?;
    let recheck = Logic::any([recheck, from.recheck, to.recheck]);
    let [from, to] = [(ends[0], from.sql), (ends[1], to.sql)]
        .map(|(cell, sql)| format!("CASE WHEN {} THEN {sql} END", cell.present()));
    let group = if keys.is_empty() { String::new() } else { format!("PARTITION BY {} ", keys.join(", ")) };
    let order = format!("{group}ORDER BY {from} NULLS FIRST");
    let earlier = format!("OVER ({order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)");
    let next = format!("lead({from}) OVER ({order})");
    let suspects = Logic::any([
        when!("{from} > {to}"),
        // Equal starts have no fixed order.
        when!("count(*) OVER (PARTITION BY {}) > 1", [keys, std::slice::from_ref(&from)].concat().join(", ")),
        when!("max({to}) {earlier} > {from}"),
        when!("count(*) {earlier} > count({to}) {earlier}"),
        when!("{next} < {to}"),
        when!("{next} IS NOT NULL").and(when!("{to} IS NULL")),
    ]);
    Ok(Inexact { sql: suspects.bare(), recheck })
}
