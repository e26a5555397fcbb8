"""Which inputs form a recording, and how their contents join."""
