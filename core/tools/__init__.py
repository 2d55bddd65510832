"""The agent's tools. Every module here is loaded, and declares its tools with `@tool`."""
