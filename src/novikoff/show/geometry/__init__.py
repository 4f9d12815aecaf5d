"""What a picture holds, worked out once and without any drawing library."""
