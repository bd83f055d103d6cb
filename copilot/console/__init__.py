"""The operator's view across users: counts and costs, never keys or what anyone wrote."""
