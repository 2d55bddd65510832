"""Pure decisions about what an agent may do. Runs nothing."""
