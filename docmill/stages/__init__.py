"""One function a stage. They know nothing of Dagster, whose assets only call them."""
