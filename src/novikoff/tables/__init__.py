"""From a file to prepared blocks of rows."""
