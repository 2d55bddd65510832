"""Users' Python: finding it, running it in a child process, and sharing it as packages."""
