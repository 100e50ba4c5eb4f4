# Pick a number, then ask for guesses.
