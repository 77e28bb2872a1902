"""Whether a lesson worked."""
