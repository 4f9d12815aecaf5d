"""The margin solver and the exact checker."""
