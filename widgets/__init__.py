"""The parts of the screen. They know the protocol's types, and nothing of the core."""
