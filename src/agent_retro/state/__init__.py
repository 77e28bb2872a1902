"""Stored formats, and writes that land whole or not at all."""
