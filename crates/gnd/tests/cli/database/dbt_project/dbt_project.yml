name: depot
profile: depot
config-version: 2
flags: { send_anonymous_usage_stats: false }
models:
  depot: { +materialized: table }
