"""Every published result beside ours, with a verdict."""
