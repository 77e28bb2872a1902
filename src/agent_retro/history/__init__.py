"""The SQLite index: incremental, redacted, and kept when transcripts are deleted."""
