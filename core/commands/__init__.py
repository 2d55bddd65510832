"""Slash commands. Every module here is loaded, and declares its commands with `@command`."""
