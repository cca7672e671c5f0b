"""A set of true and a set of predicted labels in each row."""
