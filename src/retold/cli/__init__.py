"""The `retold` command. Each subcommand is a thin wrapper over one public function."""
