"""A score for the positive class, or for each class, in each row."""
