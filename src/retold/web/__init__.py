"""The web applications, and the parts that they share."""
