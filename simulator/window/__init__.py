"""The window around the three places: Explore, Lab and Analysis."""
