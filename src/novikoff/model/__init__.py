"""Plain records, scoring and saving. Nothing here imports Numba."""
