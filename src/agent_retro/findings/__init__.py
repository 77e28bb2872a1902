"""The same signal or observation in several sessions: finders, ranking, status and citations."""
