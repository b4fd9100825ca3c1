"""A lasting index: immutable segments, a catalogue that commits them, and queries over both."""
