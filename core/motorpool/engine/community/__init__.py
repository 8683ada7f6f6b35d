"""A server as a member of a community: holding players, and keeping its copies up to date."""
