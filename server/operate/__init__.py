"""What an operator does to a running install: check it, back it up, restore it, and erase from it."""
