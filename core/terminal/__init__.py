"""PTYs, their emulation, the user's shell and the agent's commands."""
