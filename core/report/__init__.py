"""Self-contained HTML pages, and the other views of core's results."""
