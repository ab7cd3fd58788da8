"""MCP tools for AI agents: one conversational tool, and the catalog tools of the Universal Commerce Protocol (UCP).

Only `server` imports the MCP SDK, which is slow to load.
"""
