//! Fourteen data rules over a year of flights, by gnd and by DuckDB.

use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use serde_json::{Value as Json, json};

use super::measure::{check, compare, measure};
use super::peers;
use crate::checkout;

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (python, rule_file) = (peers::install()?.join("python"), scratch.join("flights.json"));
    let peer = |action: &str| {
        let mut command = Command::new(&python);
        command.arg(checkout().join("xtask/peers/flights.py")).arg(action).arg(scratch);
        command
    };
    peers::succeed(&mut peer("save"))?;
    std::fs::write(&rule_file, rules().to_string())?;

    let results = measure([(check(gnd, &rule_file, scratch), 1), (peer("check"), 1)], 9, scratch)?;
    let counted = |verdict: &Json| {
        let name = verdict["constraint_ref"].as_str().unwrap_or_default().trim_start_matches("rules.");
        (name.to_owned(), verdict["offending_facts"].as_array().map(Vec::len))
    };
    let ours: Json = results[0].output["verdicts"].as_array().into_iter().flatten().map(counted).collect();
    ensure!(ours == results[1].output, "gnd counts {ours}, and DuckDB {}", results[1].output);
    println!("Flights, {} rows", results[0].output["coverage"]["flights"]["facts"]);
    compare(&results[0], "DuckDB", &results[1]);
    Ok(())
}

fn rules() -> Json {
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
