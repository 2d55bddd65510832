"""One-shot commands. They do without asyncio and Rich, to start fast."""
