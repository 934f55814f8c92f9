"""Many runs at once: who makes them, and what is kept of each."""
