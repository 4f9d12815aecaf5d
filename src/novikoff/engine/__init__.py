"""Compiled row operations, and the sweeps written over them."""
