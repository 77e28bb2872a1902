"""Terminal, Markdown, HTML and JSON."""
