"""Findings from what people write, as far as they say it in so many words. The rest is for the judge."""
