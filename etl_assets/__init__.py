"""docmill's Dagster assets. They only wire: the work is in `docmill.stages`."""
