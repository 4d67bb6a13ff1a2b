//! Tables and rules that aim at where engines differ.

use fastrand::Rng;
use serde_json::json;

/// Its name, its type in PostgreSQL and in the others, values that any engine reads as gnd does, and values that some do not.
type Column = (&'static str, [&'static str; 2], &'static [&'static str], &'static [&'static str]);

const LOOSE_TEXT: &str = "text COLLATE loose";
const COLUMNS: [Column; 16] = [
    ("small", ["integer"; 2], &["0", "1", "2", "-7", "7", "-999"], &["2147483647", "-2147483648"]),
    (
        "big",
        ["bigint"; 2],
        &["0", "1", "2", "3", "-1"],
        &["9223372036854775807", "-9223372036854775808", "9007199254740993"],
    ),
    (
        "money",
        ["numeric(12, 2)", "decimal(12, 2)"],
        &["0", "1", "2.5", "0.1", "-0.25", "100"],
        &["9999999999.99"],
    ),
    (
        "wide",
        ["numeric", "decimal(38, 10)"],
        &["0.3", "2", "0.0000000005", "-1"],
        &["9999999999999999999999999999.5"],
    ),
    (
        "float",
        ["float8", "double"],
        &["0.1", "0.2", "2", "-0.0", "0", "NaN"],
        &["0.30000000000000004", "1e300", "1e-7", "Infinity", "-Infinity"],
    ),
    ("single", ["real"; 2], &["0.1", "2", "2.5", "NaN"], &["1234.567", "Infinity"]),
    ("flag", ["boolean"; 2], &["true", "false"], &[]),
    (
        "day",
        ["date"; 2],
        &["2026-01-31", "2026-02-01", "2024-02-29", "1969-12-31"],
        &["0001-01-01", "9999-12-31", "1582-10-10"],
    ),
    (
        "at",
        ["timestamp(6)"; 2],
        &["2026-01-31", "2026-01-31 00:00:00.5", "2026-01-31 23:59:59.999999", "1969-12-31 12:30:00.25"],
        &["9999-12-31 23:59:59.5"],
    ),
    (
        "zoned",
        ["timestamptz", "timestamp(6) with time zone"],
        &["2026-01-31 00:00:00 +00:00", "2026-01-31 05:30:00 +05:30", "2026-01-31 23:30:00.1 -08:00"],
        &[],
    ),
    (
        "word",
        ["text", "varchar"],
        &["a", "A", "a ", " a", "B", "ab", "a_b", "", "NA", "it's", "a%", "a\\b"],
        &["9:30", "17:00", "$5", "é", "É", "ß", "İ", "𝒜", "ｚ", "a\n", "٣", " "],
    ),
    ("loose", [LOOSE_TEXT, "varchar"], &["a", "A", "b", "ab"], &["á", "TRUE", "true"]),
    (
        "digits",
        ["text", "varchar"],
        &["1", "2", "10", "2.5", "-7", "NA"],
        &["007", "2.0", "1e1", "1,000,000", " 2", "x", "123456789012345678901234567890"],
    ),
    (
        "spelt",
        ["varchar(40)"; 2],
        &["2026-01-31", "2026-02-01", "2026-01-31 09:30:00", "2026-01-31T00:00:00Z"],
        &[
            "2026-1-31",
            "31 Jan 2026",
            "2026-01-31 00:00:00",
            "2026-02-30",
            "13/02/2026",
            "2026-01-31T01:00:00+01:00",
        ],
    ),
    ("padded", ["char(4)"; 2], &["a", "A", "ab", "2", "yes", "n"], &["True"]),
    (
        "token",
        ["uuid"; 2],
        &["00000000-0000-0000-0000-00000000000a", "ffffffff-0000-0000-0000-000000000001"],
        &[],
    ),
];
const NUMBERS: [&str; 7] = ["small", "big", "money", "wide", "float", "single", "digits"];
const DATES: [&str; 4] = ["day", "at", "zoned", "spelt"];
const TEXTS: [&str; 5] = ["word", "word", "loose", "padded", "digits"];

pub(super) struct Generator {
    pub(super) random: Rng,
    /// Whether cells and rules may be of the sort that an engine would misjudge.
    pub(super) is_wild: bool,
}

pub(super) struct Rows(Vec<[Option<&'static str>; COLUMNS.len()]>);

fn type_in(engine: &str, [in_postgres, in_others]: [&'static str; 2]) -> &'static str {
    match (engine, in_postgres) {
        ("postgres", _) | ("duckdb", "timestamptz") => in_postgres,
        ("duckdb", LOOSE_TEXT) => "text COLLATE nocase",
        _ => in_others,
    }
}

impl Rows {
    pub(super) fn columns(engine: &str, schema: &str) -> String {
        let columns = COLUMNS.map(|column| format!("\"{}\" {}", column.0, type_in(engine, column.1)));
        format!(
            "id integer, {}",
            columns.join(", ").replace("COLLATE loose", &format!("COLLATE {schema}.loose"))
        )
    }

    pub(super) fn values(&self, engine: &str) -> String {
        let cell = |(cell, column): (&Option<&str>, &Column)| match (
            cell,
            type_in(engine, column.1).split(" COLLATE").next().unwrap(),
        ) {
            (None, _) => "NULL".to_owned(),
            (Some(text), kind @ "timestamptz") => {
                format!("CAST('{}' AS {kind})", text.replace(" +", "+").replace(" -", "-"))
            }
            (Some(text), kind) => format!("CAST('{}' AS {kind})", text.replace('\'', "''")),
        };
        let row = |(id, row): (usize, &[_; COLUMNS.len()])| {
            format!("({id}, {})", row.iter().zip(&COLUMNS).map(cell).collect::<Vec<_>>().join(", "))
        };
        self.0.iter().enumerate().map(row).collect::<Vec<_>>().join(", ")
    }

    /// The same rows as a typed file holds them.
    pub(super) fn json_lines(&self) -> String {
        let cell = |(cell, (name, ..)): (&Option<&str>, &Column)| {
            let json = match (*cell, *name) {
                (None | Some("NaN"), _) => "null".into(),
                (Some(infinite), _) if infinite.ends_with("Infinity") => {
                    json!(infinite.replace("Infinity", "inf")).to_string()
                }
                (Some(time), "zoned") => {
                    json!(gnd_core::cell::Instant::read(time, None).unwrap().to_string()).to_string()
                }
                (Some(bare), name) if name == "flag" || name != "digits" && NUMBERS.contains(&name) => {
                    bare.into()
                }
                (Some(text), _) => json!(text).to_string(),
            };
            format!(",\"{name}\":{json}")
        };
        let row = |(id, row): (usize, &[_; COLUMNS.len()])| {
            format!("{{\"id\":{id}{}}}\n", row.iter().zip(&COLUMNS).map(cell).collect::<String>())
        };
        self.0.iter().enumerate().map(row).collect()
    }
}

impl Generator {
    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.random.usize(..from.len())]
    }

    pub(super) fn rows(&mut self, count: usize) -> Rows {
        let mut cell = |(_, _, tame, wild): Column| match self.random.usize(..8) {
            0 => None,
            1 | 2 if self.is_wild && !wild.is_empty() => Some(self.pick(wild)),
            _ => Some(self.pick(tame)),
        };
        Rows((0..count).map(|_| COLUMNS.map(&mut cell)).collect())
    }

    fn column(&mut self) -> &'static str {
        self.pick(&COLUMNS).0
    }

    /// Fills each `#` with a number, `@` with a date, `$` with a text, `?` with a condition and `~` with a comparator.
    /// `&` is any column, and `≈` the operator of patterns.
    fn filled(&mut self, forms: &[&str], depth: usize) -> String {
        let (form, depth) = (self.pick(forms), depth.saturating_sub(1));
        let part = |c| match c {
            '#' => self.number(depth),
            '@' => self.date(depth),
            '$' => self.text(depth),
            '?' => self.condition(depth),
            '~' => self.pick(&["=", "<>", "<", "<=", ">", ">="]).into(),
            '&' => self.column().into(),
            '≈' => "~".into(),
            _ => c.to_string(),
        };
        form.chars().map(part).collect()
    }

    fn leaf(&mut self, columns: &[&'static str], constants: &[&'static str]) -> String {
        match self.random.usize(..16) {
            0 if self.is_wild => self.column(),
            1..4 => self.pick(constants),
            _ => self.pick(columns),
        }
        .into()
    }

    fn number(&mut self, depth: usize) -> String {
        let forms = [
            "(# + #)",
            "(# - #)",
            "(# * #)",
            "(# / #)",
            "(# % #)",
            "abs(#)",
            "round(#)",
            "round(#, 1)",
            "round(#, -1)",
            "length($)",
            "(@ - @)",
            "coalesce(#, 0)",
            "case when ? then # else # end",
            "case when ? then # end",
            "(-big)",
            "cast(# as integer)",
            "#::decimal(9, 1)",
            "cast(flag as integer)",
            "nullif(#, 2)",
            "greatest(#, #)",
            "least(#, 1)",
            "extract(dow from @)",
            "extract(week from @)",
            "extract(second from @)",
            "extract(year from @)",
            "(select max(money) from u)",
            "(select avg(small) from u where flag)",
            "(select count(*) from u where small > 7)",
        ];
        if depth == 0 || self.random.bool() {
            self.leaf(&NUMBERS, &["0", "1", "2", "0.1", "0.3", "2.5", "3.5"])
        } else {
            self.filled(&forms, depth)
        }
    }

    fn date(&mut self, depth: usize) -> String {
        let forms = [
            "(@ + interval '1' month)",
            "(@ - interval '90' minute)",
            "(day + small)",
            "(at - 1)",
            "coalesce(@, @)",
            "date_trunc('month', @)",
            "date_trunc('week', @)",
            "cast(@ as date)",
            "greatest(day, @)",
            "(select min(day) from u)",
        ];
        let constants = ["date '2026-01-31'", "timestamp '2026-01-31 09:30:00+05:30'", "current_date"];
        if depth == 0 || self.random.bool() {
            self.leaf(&DATES, &constants)
        } else {
            self.filled(&forms, depth)
        }
    }

    fn text(&mut self, depth: usize) -> String {
        let forms = [
            "lower($)",
            "upper($)",
            "trim($)",
            "trim(&)",
            "coalesce($, 'b')",
            "substr($, 2)",
            "substr($, small, 1)",
            "replace($, 'a', $)",
            "($ || $)",
            "cast(# as text)",
            "case when ? then $ else $ end",
        ];
        if depth == 0 || self.random.bool() {
            self.leaf(&TEXTS, &["'a'", "'a '", "'B'", "'it''s'", "'é'"])
        } else {
            self.filled(&forms, depth)
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let simple = [
            "# ~ #",
            "# ~ #",
            "# ~ #",
            "@ ~ @",
            "$ ~ $",
            "& = &",
            "& is null",
            "# is not null",
            "# between # and #",
            "# in (1, 2, 0.1)",
            "flag",
            "& in ('a', 'TRUE', '2026-01-31', '2.5')",
            "$ not in ('a', 'ab')",
            "$ like 'a%'",
            "$ like '_'",
            "$ like 'a!_%' escape '!'",
            "$ ilike 'A%'",
            "& like '%0%'",
            "& like '%.5'",
            r"regexp_like($, '^\w+\z')",
            "regexp_like($, '^[^b-z]{1,2}\\z|\\d')",
            "regexp_like($, '^a.')",
            "day ~ '2026-02-01'",
            "$ !≈ '^[ab]'",
            "zoned ~ timestamp '2026-01-31 00:00:00'",
            "at - day ~ interval '12' hour",
            "# is distinct from #",
            "flag = (# > 1)",
            "digits ~ padded",
            "spelt ~ spelt",
        ];
        let forms = ["(? and ?)", "(? or ?)", "not (?)", "(?) is not true"];
        if depth < 2 || self.random.usize(..3) > 0 {
            self.filled(&simple, depth)
        } else {
            self.filled(&forms, depth)
        }
    }

    /// The keys of a rule in `t` or a part of it, which may refer to `u`.
    pub(super) fn rule(&mut self) -> String {
        let (one, other) = (self.column(), self.column());
        let columns =
            if one == other || self.random.bool() { one.into() } else { format!("[{one}, {other}]") };
        let aggregates = [
            "sum(#) ~ 2",
            "avg(#) ~ 0.5",
            "count(distinct &) ~ 2",
            "count(&) / count(*) > 0.8",
            "min(#) ~ max(#)",
            "max(day) ~ min(zoned)",
            "max(at) > current_date - interval '1' day",
            "min(word) ~ 'a'",
            "median(#) ~ 1",
            "stddev(#) ~ 1.5",
            "count(*) filter (where ?) ~ 2",
            "sum(#) filter (where flag) ~ 1",
            "max(day) filter (where ?) ~ min(at)",
            "sum(distinct money) > 2 or count(#) = 1",
        ];
        let kind = match self.random.usize(..20) {
            16 => format!(
                "no_overlap: {{ per: {one}, {} }}",
                self.pick(&["from: day, to: at", "from: small, to: money", "from: zoned, to: day"])
            ),
            17 => format!(
                "join: {{ {one}: u.{one} }}, {}",
                self.pick(&["required: u.id", "unique: u.id", "check: id > u.id"])
            ),
            18 => format!(
                "join: {{ small: u.id }}, check: {}",
                json!(self.filled(&["# ~ u.money", "@ ~ u.day", "$ = u.word", "u.flag or ?"], 2))
            ),
            19 => format!(
                "join: {{ big: u.id }}, aggregate: {{ per: u.{one}, check: sum(u.small) < count(*) }}"
            ),
            0 | 1 => format!("unique: {columns}"),
            2 => format!("required: {columns}"),
            3 => format!("references: {{ {one}: u.{one} }}"),
            4 => format!("references: {{ {one}: u.{other} }}"),
            5 => format!("count: {{ per: {columns}, min: 2, max: 4 }}"),
            6 | 7 => format!("aggregate: {{ per: {one}, check: {} }}", json!(self.filled(&aggregates, 2))),
            8 => format!("aggregate: {{ check: {} }}", json!(self.filled(&aggregates, 2))),
            _ => format!("check: {}", json!(self.condition(3))),
        };
        match self.random.usize(..12) {
            0..3 => format!("{kind}, where: {}", json!(self.condition(2))),
            3 => format!("{kind}, tolerate: 30%"),
            4 => format!("{kind}, show: {other}"),
            _ => kind,
        }
    }

    /// The `where` of facts. None can stop a run.
    pub(super) fn filter(&mut self) -> &'static str {
        self.pick(&[
            "id % 3 > 0",
            "id > 5 and word <> 'a'",
            "big / id < 1 and id <> 7",
            "word !~ '\\bb' and id > 9",
            "id > (select count(*) from u)",
        ])
    }

    /// The settings of facts.
    pub(super) fn settings(&mut self, has_types: bool) -> String {
        let types = [
            "digits: number, spelt: datetime, word: text, at: date, money: integer, padded: boolean, flag: text",
            "digits: integer, spelt: text, loose: text, zoned: datetime, float: number, small: boolean",
            "digits: text, spelt: date, zoned: date, float: integer, day: text, big: text",
        ];
        let types = if has_types { format!(", types: {{ {} }}", self.pick(&types)) } else { String::new() };
        format!("key: id, missing: [NA, -999, '1969-12-31']{types}")
    }
}
