"""Drives vehicles on a real server, and listens to its hooks."""

from support.plugins import run_plugin


def drive(server, vehicles, seconds, steer=0.0, drive=1.0, handbrake=False):
    for _ in range(round(seconds * 20)):
        server.vehicles.set_inputs(vehicles, steer=steer, drive=drive, handbrake=handbrake)
        server.tick()


def listen(server, *hooks):
    """A list that gains each event of these hooks."""
    handlers = (
        f"@hookimpl\ndef {hook}(event, ctx): ctx.state['heard'].append(event)" for hook in hooks
    )
    return run_plugin(server, "_".join(hooks), "\n".join(handlers)).state.setdefault("heard", [])
