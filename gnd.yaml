# gnd's own architecture. CI checks it, and docs/architecture.md explains it.
version: 1
facts:
  imports: { rust: . }
rules:
  layered:
    in: imports
    layers:
      - [xtask, gnd_native, cargo_verdict]
      - gnd
      - gnd_console
      - [gnd_report, gnd_imports, gnd_sql]
      - [gnd_rules, gnd_sources, gnd_dbt]
      - gnd_facts
      - [gnd_engine, gnd_document]
      - [gnd_core, gnd_interrupt]
    remedy: Move what both crates need into one below them.
  sources_know_no_rules:
    in: imports
    where: kind <> 'test'
    forbid: { from: [gnd_sources, gnd_imports, gnd_sql], to: gnd_rules }
    remedy: What a source must know of a rule belongs in gnd_facts.
  no_loops_between_crates:
    in: imports
    acyclic: { between: "*" }
  no_loops_between_modules:
    in: imports
    acyclic: { between: "*::*" }
    remedy: Move what two top-level modules of a crate share into a third.
  verdict_stands_alone:
    in: imports
    forbid: { from: [verdict, verdict_macros], to: "gnd*" }
  engine_does_no_io:
    in: imports
    forbid: { from: gnd_engine, to: [std::fs, std::io, std::process] }
  sql_parser_stays_in_one_place:
    in: imports
    forbid: { from: ["**", "!gnd_rules::rule_file::sql"], to: sqlparser::* }
