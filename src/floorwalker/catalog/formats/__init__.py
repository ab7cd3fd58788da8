"""One reader for each catalog format. The format is detected from the content."""
