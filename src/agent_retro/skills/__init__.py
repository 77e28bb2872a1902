"""Skill health, and the study of one session."""
