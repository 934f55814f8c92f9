"""The plots that Explore shows, as functions of a snapshot. They are free of Qt."""
