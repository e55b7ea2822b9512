"""The MCP server: some of the commands, as tools for a coding agent."""
