"""From notebooks to the report: `build` runs the other files in turn."""
