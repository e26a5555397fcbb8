"""Several documents together: pure functions from the schema to the schema."""
