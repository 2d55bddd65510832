"""The face for editors: the Agent Client Protocol, on its official SDK."""
