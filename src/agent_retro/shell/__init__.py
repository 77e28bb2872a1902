"""A command line as the programs that it runs."""
