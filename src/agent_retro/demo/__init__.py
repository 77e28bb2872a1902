"""A made-up project with its agents' transcripts, to try retro on. The story is told in `data/`."""
