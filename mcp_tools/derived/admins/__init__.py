"""Tools from every `ModelAdmin`, as `MCP_TOOLS_ADMIN` asks."""
