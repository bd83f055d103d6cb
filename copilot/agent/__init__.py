"""The agent loop and its vocabulary. Nothing here knows of HTTP, vendors or the ORM."""
