"""Compacting an agent's memory."""
