"""Running the programs that the core itself needs, outside any terminal."""
