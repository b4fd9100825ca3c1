"""The basic types that all packages share: documents, spans, arrays, options and messages."""
