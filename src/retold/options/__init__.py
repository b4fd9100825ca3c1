"""Options on their way in: keywords and settings files, checked and sorted into settings."""
