"""The Bearer routes."""
