"""`laintas NAME …` runs `main(argv)` of the module of that name. Its docstring is its line in `--help`."""
