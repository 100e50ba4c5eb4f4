"""For those who write exercises: a start, and a proof that the result works."""
