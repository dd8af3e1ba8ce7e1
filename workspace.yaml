load_from:
  - python_module:
      module_name: etl_assets.definitions
      location_name: docmill
