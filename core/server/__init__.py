"""The process, its connections, and the objects that it keeps for them."""
