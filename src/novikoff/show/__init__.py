"""Results drawn for people: terminal, figure and page."""
