"""Drafting, approving and undoing changes to the instructions."""
