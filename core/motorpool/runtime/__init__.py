"""`motorpool run`, and what the command line does to a server. Importing this loads nothing."""
