"""Forms and tables: from a pile of pages to cells, and from cells to a sheet."""
