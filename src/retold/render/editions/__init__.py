"""The links of two editions as a table, a page, a terminal view and TEI."""
