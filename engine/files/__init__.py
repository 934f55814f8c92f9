"""Reading and writing files, for every package. Nothing here needs Numba."""
