"""The window around the three views: Explore, Lab and Analysis."""
