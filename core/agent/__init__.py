"""Threads, turns and the loop between a model and its tools."""
