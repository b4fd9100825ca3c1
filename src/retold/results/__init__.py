"""What each job returns: public types with all that a table, a page or a program needs."""
