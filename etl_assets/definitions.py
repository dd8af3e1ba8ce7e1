"""The code location that `workspace.yaml` loads: the project in `DOCMILL_PROJECT`, or else the current folder."""

import os

from etl_assets.build import build_definitions

defs = build_definitions(os.environ.get("DOCMILL_PROJECT", "."))
