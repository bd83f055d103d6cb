"""Blocks as mail. Nothing here reads the database."""
