"""Other MCP servers, whose tools join the registry.

For a user without the permission the servers are not looked up, so `mcp_access` lists none of their
tools. A call's required arguments are checked here, and the rest by the server.
"""
