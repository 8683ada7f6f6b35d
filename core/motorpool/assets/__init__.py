"""Vehicle kinds: our TOML, and Unturned's formats."""
