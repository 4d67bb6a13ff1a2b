version: 2
models:
  - name: entries
    columns:
      - name: entry
        data_tests: [unique]
