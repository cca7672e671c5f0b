"""One number in each row."""
