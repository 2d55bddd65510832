"""Versions installed side by side, and the channel that new ones come from."""
