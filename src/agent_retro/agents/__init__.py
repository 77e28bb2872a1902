"""The session model, and a reader per agent: the only code that knows that agent's format."""
