"""Deleting what is older than the operator wants to keep. Every period is off unless set."""
