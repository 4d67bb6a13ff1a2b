# A stand-in with the names and the meanings of four tests of dbt-utils, so that no test needs dbt's hub.
name: dbt_utils
config-version: 2
