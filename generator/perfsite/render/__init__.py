"""From the schema to HTML: pages, charts and assets. Importing this package loads nothing."""
