"""A Celery worker's settings. dagster-celery imports a module of this name from the worker's folder."""

import os

broker_url = result_backend = os.environ["DOCMILL_REDIS_URL"]
# A worker takes a run only when it is free, so that none waits behind another, or dies with a worker before it starts.
worker_prefetch_multiplier = 1
