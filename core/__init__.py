"""The background process that owns all state. One sub-package a concern."""
