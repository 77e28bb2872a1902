"""Guards: their files, their acceptance, their replay on history and their firings."""
