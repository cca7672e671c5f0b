"""Speed on a generated grid of workloads, each beside a few lines of numpy."""
