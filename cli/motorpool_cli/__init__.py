"""The `motorpool` command."""

from motorpool_cli.app import main

__all__ = ["main"]
