"""What is learned: how it is written or read from a file, and how the networks meet it."""
