"""Checks of the set-up and of a repository, each with how to mend it."""
