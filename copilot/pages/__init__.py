"""The chat's page, the launcher that opens it, and what the two ask of the server."""
