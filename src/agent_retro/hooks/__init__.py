"""The plugin's entry point. Most calls import base alone."""
