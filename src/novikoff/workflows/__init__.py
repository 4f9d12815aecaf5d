"""What the command line and the estimators share."""
