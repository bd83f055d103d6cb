"""Writes that wait for a person: their cards, and the decisions on them."""
