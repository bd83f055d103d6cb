"""Stored conversations, and the routes that list, read and change them."""
