"""The Textual app. It draws what the core sends, and sends what the user does."""
