"""Splitting and comparing text."""
