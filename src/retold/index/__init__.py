"""An index on disk: immutable segments, a catalogue that commits them, and queries over both."""
