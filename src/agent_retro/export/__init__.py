"""History for others: a bundle for a teammate, and tables for other tools."""
