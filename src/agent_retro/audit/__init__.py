"""Whether each written rule is followed, ignored, stale or never loaded."""
