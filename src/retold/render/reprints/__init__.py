"""Views of families of reprints: the report, graphs, a TEI apparatus and the terminal."""
