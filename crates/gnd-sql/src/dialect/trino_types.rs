//! Trino's types as text. It casts only some to JSON, so a row, array or map that holds another is rebuilt first.

use super::identifier;

/// A type that is nested deeper is left to the server.
const MAX_DEPTH: usize = 32;
/// The types that have no part, and whether Trino casts each to JSON.
const SCALARS: [(&str, bool); 20] = [
    ("unknown", true),
    ("boolean", true),
    ("tinyint", true),
    ("smallint", true),
    ("integer", true),
    ("bigint", true),
    ("real", true),
    ("double", true),
    ("decimal", true),
    ("varchar", true),
    ("json", true),
    ("date", true),
    ("timestamp", true),
    ("time", false),
    ("char", false),
    ("varbinary", false),
    ("uuid", false),
    ("ipaddress", false),
    ("interval day to second", false),
    ("interval year to month", false),
];
const ZONED: &str = " with time zone";

enum Type<'a> {
    Scalar {
        base: &'a str,
        is_zoned: bool,
        has_json: bool,
    },
    Array(Box<Self>),
    Map(Box<[Self; 2]>),
    /// Either all fields have a name, or none.
    Row(Vec<(Option<String>, Self)>),
}

/// The type that `text` starts with, and what follows it.
fn parse(text: &str, depth: usize) -> Option<(Type<'_>, &str)> {
    let depth = depth.checked_sub(1)?;
    if let Some(rest) = text.strip_prefix("array(") {
        let (item, rest) = parse(rest, depth)?;
        return Some((Type::Array(item.into()), rest.strip_prefix(')')?));
    }
    if let Some(rest) = text.strip_prefix("map(") {
        let (key, rest) = parse(rest, depth)?;
        let (value, rest) = parse(rest.strip_prefix(',')?.trim_start(), depth)?;
        return Some((Type::Map([key, value].into()), rest.strip_prefix(')')?));
    }
    if let Some(mut rest) = text.strip_prefix("row(") {
        let mut fields = Vec::new();
        loop {
            let (name, field, after) = parse_field(rest, depth)?;
            fields.push((name, field));
            match after.strip_prefix(',') {
                Some(next) => rest = next.trim_start(),
                None => return Some((Type::Row(fields), after.strip_prefix(')')?)),
            }
        }
    }
    let &(base, has_json) = SCALARS.iter().find(|scalar| text.starts_with(scalar.0))?;
    let rest = &text[base.len()..];
    let rest = if rest.starts_with('(') { rest.split_once(')')?.1 } else { rest };
    let is_zoned = rest.starts_with(ZONED);
    Some((Type::Scalar { base, is_zoned, has_json: has_json && !is_zoned }, rest.trim_start_matches(ZONED)))
}

/// Some versions print a field's name without quotes, whatever it holds, so it ends where a whole type follows.
fn parse_field(text: &str, depth: usize) -> Option<(Option<String>, Type<'_>, &str)> {
    let mut starts = [0].into_iter().chain(text.match_indices(' ').map(|found| found.0 + 1));
    let is_nested = |at: usize| ["array(", "map(", "row("].iter().any(|start| text[at..].starts_with(start));
    let whole = |at: usize| parse(&text[at..], depth).filter(|(_, rest)| rest.starts_with([',', ')']));
    let start = starts.find(|&at| is_nested(at) || whole(at).is_some())?;
    let (field, rest) = whole(start)?;
    let name = text[..start].strip_suffix(' ').map(|name| {
        let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        quoted.map_or(name.into(), |name| name.replace("\"\"", "\""))
    });
    Some((name, field, rest))
}

impl Type<'_> {
    fn has_json(&self) -> bool {
        match self {
            Self::Scalar { has_json, .. } => *has_json,
            Self::Array(item) => item.has_json(),
            Self::Map(parts) => parts[0].is_a_json_key() && parts[1].has_json(),
            Self::Row(fields) => fields.iter().all(|field| field.1.has_json()),
        }
    }

    fn is_a_json_key(&self) -> bool {
        matches!(self, Self::Scalar { base, has_json: true, .. } if !["json", "date", "timestamp"].contains(base))
    }

    /// `depth` keeps the variables of nested lambdas apart.
    fn text(&self, value: &str, depth: usize) -> String {
        match self {
            Self::Scalar { base: "char", .. } => format!("trim(TRAILING ' ' FROM CAST({value} AS varchar))"),
            Self::Scalar { base: "varbinary", .. } => format!("('\\x' || lower(to_hex({value})))"),
            Self::Scalar { base: "json", .. } => format!("json_format({value})"),
            // Times that are equal get one spelling, whatever their zones.
            Self::Scalar { base: "timestamp", is_zoned: true, .. } => {
                format!("CAST(at_timezone({value}, 'UTC') AS varchar)")
            }
            Self::Scalar { .. } => format!("CAST({value} AS varchar)"),
            _ => format!("json_format({})", self.json(value, depth)),
        }
    }

    fn json(&self, value: &str, depth: usize) -> String {
        let key = format!("k{depth}");
        let item = format!("v{depth}");
        let castable = match self {
            _ if self.has_json() => value.into(),
            Self::Scalar { .. } => self.text(value, depth),
            Self::Array(items) => format!("transform({value}, {item} -> {})", items.json(&item, depth + 1)),
            Self::Map(parts) => {
                let [keys, items] = &**parts;
                let map =
                    format!("transform_values({value}, ({key}, {item}) -> {})", items.json(&item, depth + 1));
                format!("transform_keys({map}, ({key}, {item}) -> {})", keys.text(&key, depth + 1))
            }
            Self::Row(fields) => {
                let field = |(at, (name, field)): (usize, &(Option<String>, Self))| {
                    let name = name.as_deref().map(identifier).unwrap_or_default();
                    (field.json(&format!("{value}[{}]", at + 1), depth), format!("{name} json"))
                };
                let (values, types): (Vec<_>, Vec<_>) = fields.iter().enumerate().map(field).unzip();
                let row = format!("CAST(ROW({}) AS row({}))", values.join(", "), types.join(", "));
                format!("CASE WHEN {value} IS NOT NULL THEN {row} END")
            }
        };
        format!("CAST({castable} AS json)")
    }
}

/// The text of `value`, which is of the type that Trino calls `type_name`.
pub(super) fn as_text(type_name: &str, value: &str) -> String {
    match parse(type_name, MAX_DEPTH) {
        Some((known, "")) => known.text(value, 0),
        _ if ["array(", "map(", "row("].iter().any(|start| type_name.starts_with(start)) => {
            format!("json_format(CAST({value} AS json))")
        }
        _ => format!("CAST({value} AS varchar)"),
    }
}
