"""Proposals, approval, the journal, undo, effect and escalation."""
