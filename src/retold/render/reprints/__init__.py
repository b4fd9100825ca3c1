"""Draws families of reprints: as a report, as graphs, as a TEI apparatus and on a terminal."""
