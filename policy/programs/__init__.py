"""What programs do with their arguments, as data where it can be."""
