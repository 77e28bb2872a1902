"""The report: `content` gathers what it says, and `document` turns that into one HTML file."""
