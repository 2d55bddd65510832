"""Protocol methods. The module's name is the part of a method's name before the dot."""
