"""The ways in which a client starts and follows a turn."""
