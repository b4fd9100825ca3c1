"""What stored formats share: SQLite connections, versions, and the ways they fail."""
