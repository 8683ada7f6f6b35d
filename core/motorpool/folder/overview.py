"""What a plugin's files say about it, without running any of its code."""

from __future__ import annotations

from motorpool.host.importer import PluginPackage
from motorpool.host.manifest import read_manifest
from motorpool.host.sources import PluginSource


def check_without_running(source: PluginSource) -> None:
    """Raises a MotorpoolError for a bad manifest or a syntax error."""
    read_manifest(source)
    PluginPackage(source, {})
