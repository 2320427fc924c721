"""A results folder: who owns it, its record and its tables."""
