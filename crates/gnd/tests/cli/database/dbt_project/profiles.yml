depot:
  target: "{{ env_var('ENGINE') }}"
  outputs:
    duckdb:
      type: duckdb
      path: depot.duckdb
      schema: "{{ env_var('SCHEMA') }}"
      threads: 2
      settings: { default_null_order: nulls_first }
    postgres:
      type: postgres
      host: localhost
      port: "{{ env_var('PORT', '5432') | int }}"
      user: gnd
      pass: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
      dbname: postgres
      schema: "{{ env_var('SCHEMA') }}"
      threads: 3
