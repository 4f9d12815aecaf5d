"""Thin scikit-learn faces over the workflows."""
