"""The training loop: blocks of rows in, result records out."""
