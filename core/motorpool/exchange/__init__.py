"""Unturned's saves, assets, configs and spawn files in; its saves out."""
