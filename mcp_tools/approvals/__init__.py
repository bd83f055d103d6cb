"""Writes that wait for a person, and their cards."""
