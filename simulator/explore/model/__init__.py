"""What Explore shows and does, free of Qt."""
