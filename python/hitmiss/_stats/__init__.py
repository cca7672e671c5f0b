"""Scores, intervals and tests of any task's rows, and the options of each."""
