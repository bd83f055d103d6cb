"""Invented data for the CRM, the same for the same seed, scale and day."""
