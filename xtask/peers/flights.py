"""The flights of 2013 from New York (nycflights13, CC0), and the benchmark's 14 rules as DuckDB queries.

Usage: flights.py save FOLDER, or flights.py check FOLDER. The check prints how many rows break each rule.
"""

import json
import sys
from pathlib import Path

import duckdb
from queries import counts, literal, repeated

# Each file is read once, and only for the columns that the rules need.
COLUMNS = {
    "airlines": "carrier",
    "airports": "faa",
    "planes": "tailnum",
    "weather": "origin, year, month, day, hour, time_hour, wind_speed, dewp, temp",
    "flights": "year, month, day, carrier, flight, dest, tailnum, origin, time_hour, arr_time, air_time, distance",
}


def dangling(target: str, pairs: dict[str, str]) -> str:
    on = " and ".join(f"f.{own} = t.{other}" for own, other in pairs.items())
    present = " and ".join(f"f.{own} is not null" for own in pairs)
    return (
        f"select count(*) from flights f anti join {target} t on {on} where {present}"
    )


RULES = {
    "airline_key": repeated("airlines", "carrier"),
    "airport_key": repeated("airports", "faa"),
    "plane_key": repeated("planes", "tailnum"),
    "weather_key": repeated("weather", "origin, year, month, day, hour"),
    "flight_key": repeated("flights", "year, month, day, carrier, flight"),
    "known_airline": dangling("airlines", {"carrier": "carrier"}),
    "known_airport": dangling("airports", {"dest": "faa"}),
    "known_plane": dangling("planes", {"tailnum": "tailnum"}),
    "known_weather": dangling(
        "weather", {"origin": "origin", "time_hour": "time_hour"}
    ),
    "has_plane": "select count(*) from flights where tailnum is null",
    "landed": "select count(*) from flights where arr_time is not null and air_time is null",
    "distance": "select count(*) from flights where distance not between 50 and 5000",
    "wind": "select count(*) from weather where wind_speed not between 0 and 200",
    "dew_point": "select count(*) from weather where dewp > temp",
}


def save(folder: Path) -> None:
    import importlib.metadata
    import shutil

    data = Path(
        str(
            importlib.metadata.distribution("nycflights13").locate_file(
                "nycflights13/data"
            )
        )
    )
    shutil.unpack_archive(data / "flights.csv.zip", folder)
    for name in COLUMNS.keys() - {"flights"}:
        shutil.copy(data / f"{name}.csv", folder)


def check(folder: Path) -> None:
    for name, columns in COLUMNS.items():
        file = f"read_csv({literal(folder / f'{name}.csv')}, nullstr = 'NA')"
        duckdb.execute(f"create table {name} as select {columns} from {file}")
    print(json.dumps(counts(RULES)))


if __name__ == "__main__":
    {"save": save, "check": check}[sys.argv[1]](Path(sys.argv[2]))
