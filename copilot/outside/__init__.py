"""Other MCP servers, whose tools join the registry."""
