"""What clients and the core say to each other. Light enough for any client to import."""
