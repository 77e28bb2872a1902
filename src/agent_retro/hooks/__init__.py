"""The plugin's entry point. Imports base alone until a guard may match."""
