"""Two texts: shingle clouds, tiles and regions."""
