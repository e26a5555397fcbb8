"""One recording or model: pure functions from domain types to the schema."""
