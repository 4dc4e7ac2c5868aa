"""CSV, TSV and their kin: find the layout, guess the plain columns, parse, and audit."""
