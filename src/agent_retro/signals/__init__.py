"""Detectors: from the steps of one session to its signals, a file each."""
