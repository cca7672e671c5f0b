"""The task in which each row has one true and one predicted label."""
