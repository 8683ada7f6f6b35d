"""The pluggy decorators that mark a handler, or a hook that a plugin declares for others."""

import pluggy

PROJECT = "motorpool"

hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)
