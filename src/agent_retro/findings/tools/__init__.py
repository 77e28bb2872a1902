"""Findings from what tools, rules and hooks answered."""
