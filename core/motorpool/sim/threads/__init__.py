"""Steps bodies on several threads, with the very result of stepping them one after another."""
