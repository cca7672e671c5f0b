"""The public classes that hold counted rows: a folder for each task, and Comparison."""
