"""Takes one program through one cell, and turns what was seen into a Result."""
