# The instance of a docmill on many machines. Each of them has this file in its DAGSTER_HOME.
storage:
  postgres:
    # postgresql+psycopg2://user:password@host/database
    postgres_url:
      env: DOCMILL_POSTGRES_URL

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    # redis://host:6379/0
    broker:
      env: DOCMILL_REDIS_URL
    backend:
      env: DOCMILL_REDIS_URL

concurrency:
  runs:
    # The number of workers. A run that is launched while none is free counts against `start_timeout_seconds`.
    max_concurrent_runs: 2
  # The machines share no file lock, so this is what keeps the inventory and the index to one writer.
  pools:
    default_limit: 1
    granularity: run

run_monitoring:
  enabled: true
  start_timeout_seconds: 3600

# A worker's disk is out of the UI's reach. Events and warnings are in Postgres.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

telemetry:
  enabled: false
