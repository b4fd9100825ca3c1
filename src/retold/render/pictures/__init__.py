"""Groups of pictures as tables and as a gallery."""
