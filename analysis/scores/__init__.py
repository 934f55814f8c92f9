"""What people recalled, read from a study folder or from a table."""
