"""A server folder's files. Nothing here loads numpy, so offline commands start quickly."""
