"""Loads the plugins of a snapshot, and restores their state, timers and other objects."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from types import MethodType
from typing import Any

from motorpool.engine.engine import Engine
from motorpool.host.plugin_state import CallSite, PluginSlot, PluginVersion
from motorpool.plugin_api.custom_hooks import hear_result
from motorpool.plugin_api.job_workers import Job
from motorpool.plugin_api.physics.step_callbacks import Subscription
from motorpool.plugin_api.scope import PluginScope
from motorpool.recording.object_refs import ObjectRefs
from motorpool.recording.plugin_snapshot import PluginImage
from motorpool.recording.snapshot import Snapshot
from motorpool.replay.object_decoder import ObjectDecoder
from motorpool.replay.recorded_files import RecordedFiles
from motorpool.replay.sandbox_decoders import Holding, SandboxDecoder, decoder_for
from motorpool.sandbox.server.progress import repeat_end


def load_plugins(engine: Engine, snapshot: Snapshot, files: RecordedFiles) -> None:
    """Import each plugin and call `on_load`. What `on_start` did is in the snapshot."""
    host, images = engine.host, snapshot.plugins
    for name, image in images.items():
        if image.config is not None:
            config = ObjectDecoder(engine, ObjectRefs(engine), name).unpack(image.config)
            engine.services.last_good_configs[name] = config
    running = {
        name: files.in_scratch_folder(image.source) if image.source else engine.sources[name]
        for name, image in images.items()
        if image.running
    }
    engine.started, engine.manager.state.plugins_due = True, False
    engine.manager.state.just_loaded.clear()
    # A task that `on_load` starts began long ago, and must not run again.
    tasks = engine.services.tasks
    tasks.held = True
    host.resume(running)
    for load in list(tasks.pending):
        tasks.end_all_of(load)
    tasks.held = False
    loaded = dict(host.plugins)
    host.plugins.clear()
    for name, image in images.items():
        host.plugins[name] = plugin = loaded.get(name) or PluginSlot(engine.sources[name])
        plugin.offer(engine.sources[name])
        plugin.guards, plugin.sandbox = image.guards, host._sandbox_terms(name)
        plugin.crashes, plugin.crashed_at = image.crashes, image.crashed_at
        if image.restart_at is not None:
            host.restarts[name] = image.restart_at
        plugin.last_good = image.last_good and files.in_scratch_folder(image.last_good)
        if image.running == (plugin.load is not None):
            plugin.state, plugin.error = image.state, image.error
            plugin.waits_for_dependency = image.waits_for_dependency
    host._disabled = frozenset(engine.disabled)
    host.update_guards()


def restore_holdings(engine: Engine, snapshot: Snapshot) -> None:
    services, names = engine.services, ObjectRefs(engine)
    services.timers.clear()
    services.areas.clear()
    services.modifiers.clear()
    services.screens.reset(snapshot.last_element)
    services.background.jobs.clear()
    services.thread_calls.callbacks.clear()
    services.states.clear()
    services.randoms.clear()
    waiting = dict(snapshot.plugins)
    subscriptions: list[tuple[int, Subscription]] = []

    def restore(name: str) -> None:
        image = waiting.pop(name, None)
        if image is not None and image.running == (engine.host.plugins[name].load is not None):
            packed = image.holdings, image.process
            decoder = decoder_for(
                engine, names, name, *packed, is_snapshot=True, before_service=restore
            )
            _restore_plugin(engine, names, engine.host.plugins[name], image, decoder)
            subscriptions.extend(decoder.subscriptions)

    while waiting:
        restore(next(iter(waiting)))
    services.timers._last_number = snapshot.last_timer
    for _, subscription in sorted(subscriptions, key=lambda pair: pair[0]):
        services.steps.by_vehicle.setdefault(subscription._vehicle.id, []).append(subscription)
        services.steps.begin(subscription)


def _restore_plugin(
    engine: Engine,
    names: ObjectRefs,
    plugin: PluginSlot,
    image: PluginImage,
    decoder: ObjectDecoder,
) -> None:
    services, load = engine.services, plugin.load
    # Timers, callbacks and subscriptions take effect as they are unpacked.
    holdings: Iterable[Holding] = ((*each[:3], decoder.unpack(each[3])) for each in image.holdings)
    if isinstance(decoder, SandboxDecoder):
        holdings = decoder.unpack_all(image.holdings)
        if image.ended is not None:
            repeat_end(decoder.unpacking.process, image.ended, in_a_call=False)
    for role, label, whole, value in holdings:
        if role == "state":
            services.states[plugin.name] = value
        elif role == "random":
            services.randoms[plugin.name] = value
        elif load is not None and role == "job":
            services.background.start(Job(load, _work_named(label), (), *value))
        # What isn't whole is better left as the import and `on_load` made it.
        elif load is not None and whole:
            if role == "global":
                vars(names.code.module(plugin.name, label[0]))[label[1]] = value
            elif role == "command" and callable(value):
                if isinstance(decoder, SandboxDecoder):
                    decoder.unpacking.describe_command(value)
                _restore_command(engine, load, value, label)
            elif role == "object" and label < len(load.objects):
                _restore_object(load, label, value)
            elif role == "history":
                guarded = partial(partial, hear_result, _scope_of(load).ctx)
                calls = [(given, then and guarded(then)) for given, then in value]
                engine.host.registry.history(label).extend(calls)
            elif role == "seam":
                seams = services.seams._declared[load]
                old = seams[label]
                seams[label] = new = old._replace(answer=value)
                # Not published anew, which would wake the vehicles that sleep on it.
                engine.sim.seams = tuple(new if seam is old else seam for seam in engine.sim.seams)
            elif role == "service":
                _restore_service(engine, load, value, label)
    if load is not None:
        load.recent_failures.extend(image.recent_failures)
        for name, player, times in image.player_timeouts:
            engine.host.guard.note_player_timeouts(load, name, player, times)
        for handler, counts in zip(load.handlers, image.handlers, strict=False):
            _set_counts(handler, counts)
        for name, counts in image.sites.items():
            _set_counts(engine.host.guard.site(load, name), counts)


def _work_named(name: str) -> Callable[[], None]:
    def work() -> None:
        """Never run: a recorded result finds its job by this name."""

    work.__name__ = name
    return work


def _restore_command(engine: Engine, load: PluginVersion, function: Any, label: list[Any]) -> None:
    name, help, permission, everyone, *aliases = label
    for command in engine.services.commands.by_name.get(name, ()):
        if command.load is load:
            command.function = function
            return
    _scope_of(load).ctx.command(
        name, function, help=help, permission=permission, everyone=everyone, aliases=aliases
    )


def _restore_object(load: PluginVersion, place: int, obj: object) -> None:
    old, load.objects[place] = load.objects[place], obj
    for handler in load.handlers:
        if isinstance(method := handler.function, MethodType) and method.__self__ is old:
            handler.function = MethodType(method.__func__, obj)


def _restore_service(engine: Engine, load: PluginVersion, service: Any, name: str) -> None:
    scope = _scope_of(load)
    if name in scope.provided:
        scope.provided[name], engine.services.provided[name] = service, (load, service)
    else:
        scope.ctx.provide(name, service)


def _scope_of(load: PluginVersion) -> PluginScope:
    assert isinstance(load.scope, PluginScope)
    return load.scope


def _set_counts(site: CallSite, counts: tuple[int, int, int, int]) -> None:
    site.calls, site.errors, site.streak, site.failed_at = counts
