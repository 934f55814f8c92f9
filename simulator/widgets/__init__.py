"""Parts that Explore, Lab and Analysis share."""
