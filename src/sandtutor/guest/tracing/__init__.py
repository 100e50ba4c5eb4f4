"""Looks at a program for the tutor: its variables when it fails, and its steps as it runs."""
