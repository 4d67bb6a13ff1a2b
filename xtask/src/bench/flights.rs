//! Fourteen data rules over a year of flights, by gnd and by DuckDB.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::peers::{self, script};
use super::table::{self, Bar};

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (mut duckdb, rule_file) = (script("flights")?, scratch.join("flights.json"));
    peers::succeed(script("flights")?.arg("save").arg(scratch))?;
    std::fs::write(&rule_file, rules().to_string())?;
    duckdb.arg("check").arg(scratch);
    let [ours, theirs] = measure([(check(gnd, &rule_file, scratch), 1), (duckdb, 1)], 9, scratch)?;
    ours.agrees_with(&theirs)?;
    table::row("A year of flights", &ours, "DuckDB", &theirs, Bar::ahead(1.0, 1.0));
    Ok(())
}

pub(super) fn rules() -> Json {
    let (hour, flight) =
        (["origin", "year", "month", "day", "hour"], ["year", "month", "day", "carrier", "flight"]);
    let unique = |table: &str, key: &[&str]| json!({ "in": table, "unique": key });
    let known = |pairs: Json| json!({ "in": "flights", "references": pairs });
    json!({
        "version": 1,
        "facts": {
            "airlines": "airlines.csv",
            "airports": "airports.csv",
            "planes": "planes.csv",
            "weather": { "file": "weather.csv", "missing": "NA", "key": hour },
            "flights": { "file": "flights.csv", "missing": "NA", "key": flight },
        },
        "rules": {
            "airline_key": unique("airlines", &["carrier"]),
            "airport_key": unique("airports", &["faa"]),
            "plane_key": unique("planes", &["tailnum"]),
            "weather_key": unique("weather", &hour),
            "flight_key": unique("flights", &flight),
            "known_airline": known(json!({ "carrier": "airlines.carrier" })),
            "known_airport": known(json!({ "dest": "airports.faa" })),
            "known_plane": known(json!({ "tailnum": "planes.tailnum" })),
            "known_weather": known(json!({ "origin": "weather.origin", "time_hour": "weather.time_hour" })),
            "has_plane": { "in": "flights", "required": "tailnum" },
            "landed": { "in": "flights", "where": "arr_time is not null", "required": "air_time" },
            "distance": { "in": "flights", "check": "distance between 50 and 5000" },
            "wind": { "in": "weather", "check": "wind_speed between 0 and 200" },
            "dew_point": { "in": "weather", "check": "dewp <= temp" },
        },
    })
}
