"""The same signal in several sessions: grouping, ranking, status and the optional judge."""
