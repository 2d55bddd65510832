"""Views as rows of styled text."""
