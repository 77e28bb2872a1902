"""A file per command, loaded lazily, under one error boundary."""
