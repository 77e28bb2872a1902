"""Folders, settings, redaction and safe writes. Standard library only, and Python 3.9, for the hooks' sake."""
