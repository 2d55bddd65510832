"""The faces of the product: the command line, the window, and the rest."""
