"""Results as tables, pages and terminal views."""
