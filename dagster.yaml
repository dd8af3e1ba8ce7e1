# What `dagster dev` uses in this folder when DAGSTER_HOME is not set.
telemetry:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 1
