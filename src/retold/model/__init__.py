"""What all packages speak of: documents, spans, columns and problems."""
