"""Projects and roles, jobs, model calls, statistics and charts."""
