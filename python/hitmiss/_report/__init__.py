"""What the reports of all tasks share: scores, standings, slices, gates and the signature."""
