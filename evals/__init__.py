"""Case sets, runs against the team's own system, and comparisons between runs."""
