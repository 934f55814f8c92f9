"""The application: the window and the `rsrn` command, both thin."""
