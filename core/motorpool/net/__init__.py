"""Everything that speaks over a socket."""
