# gnd's own architecture. CI checks it.
version: 1
facts:
  imports: { rust: . }
rules:
  layered:
    in: imports
    layers: [[xtask, gnd, cargo_verdict], gnd_console, [gnd_report, gnd_imports, gnd_sql], gnd_sources, gnd_rules, [gnd_engine, gnd_document], [gnd_core, gnd_interrupt]]
    remedy: Move what both crates need into one below them.
  no_loops_between_crates:
    in: imports
    acyclic: { between: "*" }
  no_loops_between_languages:
    in: imports
    acyclic: { between: "gnd_imports::*" }
    remedy: What two languages share belongs in `scan` or `tree`.
  verdict_stands_alone:
    in: imports
    forbid: { from: [verdict, verdict_macros], to: "gnd*" }
  engine_does_no_io:
    in: imports
    forbid: { from: gnd_engine, to: [std::fs, std::io, std::process] }
  sql_parser_stays_in_one_place:
    in: imports
    forbid: { from: ["**", "!gnd_rules::rule_file::sql"], to: sqlparser::* }
