//! What follows from the way that whole columns are spelt: the cells that stop a run, and the zones that a report shows.

use gnd_core::cell::{Instant, column_key};
use gnd_core::words::quoted;
use gnd_core::{Column, Issue, Issues, Place, Pool, Table, TableId, Value, column};
use gnd_engine::expression::Fault;
use gnd_engine::{Finding, Offenders};
use gnd_facts::{CellType, ColumnId, ColumnSpelling, Found, SourceError};
use gnd_rules::rule_file::PlannedRule;

use super::loaded::{Loaded, issue};
use super::side::Side;

type ColumnAt = (TableId, ColumnId);

/// Each column that a reference compares with another, and that other, both ways round.
pub(super) fn compared_columns(loaded: &Loaded<'_>) -> impl Iterator<Item = [ColumnAt; 2]> {
    let pairs = loaded.file.rules.iter().flat_map(|rule| rule.usage.references.iter().copied());
    pairs.flat_map(|[own, target]| [[own, target], [target, own]])
}

impl Side {
    pub(super) fn spelling(&self, (facts, column): ColumnAt) -> Option<&ColumnSpelling> {
        self.reads[facts].spellings.get(column)
    }

    /// The cells with two readings that rules need whatever their other cells: those of `types`, and the dates that
    /// are looked for among other dates.
    pub(super) fn refuse_open_cells(&self, loaded: &Loaded<'_>) -> Result<(), Issues> {
        let mut open = Vec::<(TableId, &Found)>::new();
        for spec in &self.specs {
            let columns = spec.columns.iter().zip(&self.reads[spec.id].spellings);
            let typed = columns.filter(|(column, _)| column.cell_type.is_some_and(|it| it != CellType::Text));
            let cells = typed.flat_map(|(_, it)| it.open_number.iter().chain(&it.open_date));
            open.extend(cells.map(|found| (spec.id, found)));
        }
        for [own, other] in compared_columns(loaded) {
            // Two columns that both leave such dates open compare them as they are written.
            if self.spelling(other).is_some_and(|it| it.has_dates && it.open_date.is_none()) {
                open.extend(
                    self.spelling(own).and_then(|it| it.open_date.as_ref()).map(|found| (own.0, found)),
                );
            }
        }
        open.dedup_by(|one, other| one.1.1.message == other.1.1.message);
        let mut issues = Issues::default();
        open.into_iter().for_each(|(facts, found)| issues.error(issue(&self.specs[facts], found.clone())));
        issues.into_result()
    }

    /// Fails if gnd cannot tell, of some row, whether it breaks one of `rules`.
    pub(super) fn refuse_undecided<'r>(
        &self,
        rules: impl Iterator<Item = (&'r PlannedRule, &'r Finding)>,
        pool: &Pool,
    ) -> Result<(), Issues> {
        let mut issues = Issues::default();
        for issue in rules.filter_map(|(rule, finding)| self.refusal(rule, finding, pool)) {
            if issues.errors.iter().all(|known| known.message != issue.message) {
                issues.error(issue);
            }
        }
        issues.into_result()
    }

    /// Why gnd cannot tell whether some row breaks the rule, if it cannot.
    fn refusal(&self, rule: &PlannedRule, finding: &Finding, pool: &Pool) -> Option<Issue> {
        let (part, fault) = finding.parts.iter().find_map(|part| Some((part, part.layout.refusal?)))?;
        let spec = &self.specs[rule.facts];
        let place_of = |row| Place::from_value(part.rows.cell(row, part.layout.place?));
        let row =
            (0..part.rows.len()).min_by_key(|&row| place_of(row).map(|place| (place.file, place.line)))?;
        let cells = part.layout.phrase.fill(|column| pool.scalar(part.rows.cell(row, column)));
        // The reader knows how the cell was written, and in an aggregate where it is.
        let is_named = |&&(facts, column): &&ColumnAt| {
            column_key(&cells).contains(&column_key(&self.specs[facts].columns[column].name))
        };
        let spellings =
            rule.usage.columns.iter().filter(is_named).filter_map(|&column| self.spelling(column));
        let open = spellings.filter_map(|spelling| match fault {
            Fault::TwoNumbers => spelling.open_number.clone(),
            Fault::TwoDates => spelling.open_date.clone(),
            _ => None,
        });
        let found = open.min_by_key(|(_, error)| error.line).unwrap_or_else(|| {
            let error = SourceError::undecided(
                &format!("{} cannot be judged for {cells}", quoted(&rule.name)),
                fault,
            );
            match place_of(row) {
                Some(place) => (self.log.files[place.file].clone(), error.at(place.line)),
                None => (self.reads[rule.facts].place.clone(), error),
            }
        });
        Some(issue(spec, found))
    }

    /// No cell keeps its zone, so that equal times are equal keys. A report shows it again.
    pub(super) fn restore_zones(&self, rule: &PlannedRule, part: &mut Offenders, pool: &mut Pool) {
        let mut zoned = Vec::new();
        for spec in rule.read_facts().map(|facts| &self.specs[facts]) {
            for (column, _) in spec
                .columns
                .iter()
                .zip(&self.reads[spec.id].spellings)
                .filter(|(_, spelling)| spelling.has_zones)
            {
                zoned.push(column_key(&format!("{}.{}", spec.name, column.name)));
                zoned.extend((spec.id == rule.facts).then(|| column_key(&column.name)));
            }
        }
        let mut cells = part.rows.columns().to_vec();
        let aggregates = part.layout.shape.names().len()..;
        let named =
            part.layout.shape.names().iter().cloned().zip(0..).chain(part.layout.shown.iter().cloned());
        let labelled = part.layout.aggregates.labels.iter().zip(aggregates);
        let of_aggregates = labelled
            .filter_map(|(label, at)| Some((label.split_once('(')?.1.trim_matches([')', '"']).into(), at)));
        for (_, at) in named.chain(of_aggregates).filter(|(name, _)| zoned.contains(&column_key(name))) {
            cells[at] = with_zones(&cells[at], pool);
        }
        part.rows = Table::new(cells, part.rows.len());
    }
}

pub(super) fn with_zones(cells: &Column, pool: &mut Pool) -> Column {
    // A time with a fraction of a second is a text.
    let zoned = |&cell: &Value| match pool.as_text(cell).and_then(Instant::displayed_as) {
        Some(instant) => pool.text(&Instant { is_zoned: true, ..instant }.to_string()),
        None => cell.zoned(true),
    };
    column(cells.iter().map(zoned).collect::<Vec<_>>())
}
