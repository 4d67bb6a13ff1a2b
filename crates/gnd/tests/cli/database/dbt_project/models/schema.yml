version: 2
sources:
  - name: raw
    schema: "{{ env_var('SCHEMA') }}"
    tables:
      - name: hubs
        columns:
          - name: code
            data_tests:
              - unique
              - not_null
          - name: region
            data_tests: [not_null]
models:
  - name: parcels
    config: { tags: [core] }
    data_tests:
      - dbt_utils.expression_is_true: { name: light, expression: grams < 1000 }
      - dbt_utils.unique_combination_of_columns: { name: hub_and_day, combination_of_columns: [hub, day] }
      - dbt_utils.unique_combination_of_columns: { name: id_and_day, combination_of_columns: [id, day] }
      - unique: { name: folded, column_name: "upper(label)" }
      - has_rows: { name: has_parcels }
    columns:
      - name: id
        data_tests:
          - unique
          - not_null
          - not_null: { name: wants_failures, config: { error_if: "= 0", warn_if: "= 0" } }
          - is_even: { name: even_ids }
      - name: hub
        data_tests:
          - not_null: { name: has_hub }
          - not_null: { name: sent_has_hub, config: { where: "state = 'sent'" } }
          - not_null: { name: only_warns, config: { severity: warn } }
          - not_null: { name: warns_below, config: { error_if: ">2" } }
          - not_null: { name: tolerated, config: { error_if: ">5", warn_if: ">2" } }
          - not_null: { name: limited, config: { limit: 1, error_if: ">1" } }
          - not_null: { name: switched_off, config: { enabled: false } }
          - relationships: { name: known_hub, arguments: { to: "source('raw', 'hubs')", field: id } }
          - relationships: { name: own_id, to: "ref('parcels')", field: id, config: { where: id <> 3 } }
          - unique: { name: one_group, config: { error_if: ">1" } }
          - unique: { name: summed, config: { fail_calc: "coalesce(sum(n_records), 0)", error_if: ">1" } }
      - name: state
        data_tests:
          - accepted_values: { name: states, values: [sent, held] }
          - accepted_values: { name: two_values, values: [sent, held], config: { error_if: ">2" } }
          - accepted_values: { name: rendered, values: ["{{ var('state', 'sent') }}", held, lost, gone] }
      - name: grams
        data_tests:
          - accepted_values: { name: numbers, values: [200, -5, 90000, 10], quote: false }
          - dbt_utils.accepted_range: { name: from_zero, min_value: 0 }
          - dbt_utils.accepted_range: { name: open_range, min_value: -5, max_value: 90001, inclusive: false }
          - dbt_utils.expression_is_true: { name: guarded, expression: "/ (id - 1) < 1000000", config: { where: id > 1 } }
      - name: label
        data_tests:
          - dbt_utils.not_empty_string: { name: trimmed }
          - dbt_utils.not_empty_string: { name: untrimmed, trim_whitespace: false }
      - name: absent
        data_tests:
          - not_null: { name: broken, config: { tags: [faulty] } }
  - name: routed
    config: { meta: { gnd: { key: id } } }
    columns:
      - name: hub
        data_tests:
          - unique: { name: routed_once }
  - name: loads
    latest_version: 2
    columns:
      - name: hub
        data_tests: [not_null]
    versions: [{ v: 1 }, { v: 2 }]
  - name: returns
    config: { meta: { gnd: { min_subjects: 0 } } }
    columns:
      - name: id
        data_tests: [not_null]
