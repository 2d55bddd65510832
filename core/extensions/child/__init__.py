"""What runs in a workspace's child process, apart from the core."""
