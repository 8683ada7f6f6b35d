"""Reads the keys of a vehicle asset."""

from __future__ import annotations

import functools
import re
from typing import Any, get_args

import msgspec
from msgspec import Struct

from motorpool.assets.kind import (
    Battery,
    BatteryMode,
    EngineType,
    Invulnerable,
    RandomPaint,
    parse_guid,
)
from motorpool.assets.unturned.section import Section, parse_integer
from motorpool.assets.unturned.values import Gears, UnturnedValues, UnturnedWheel
from motorpool.common.validation import MAX_COMPONENT

# These are read into `kind.unturned` for plugins, and no built-in rule uses them.
_ONLY_KEPT = re.compile(
    r"bumper_multiplier|child_explosion_armor_multiplier|valid_speed_.*"
    r"|train_(track|wheel)_offset|enginemaxtorque"
)
# An owner has no use for a list of these: they name the asset, or are for its looks and sounds.
_NOT_WORTH_TELLING = re.compile(
    r"guid|id|type|rarity|has_clip_prefab|should_spawn_seat_capsules|bypass_.*|(asset|master)_bundle.*"
    r"|cam_.*|lockmouse|.*audioclip|enginesound.*|pitch_.*|gearshift_visibleinhud|shared_skin_.*"
    r"|size2_z|bicycle.*|reclined|zip|crawler|num_steering_tires|steering_tire_.*|.*sections"
    r"|.*materials|turret_\d+_ignore_aim_camera|defaultpaintcolor.*|ispaintable"
)


class VehicleKeys(Struct, frozen=True):
    """`fields` are those of a `Kind` that need no other file, and `unused` names idle keys.

    The rest decide how it moves. `steering_multipliers` has one for each of `values.wheels`.
    """

    fields: dict[str, Any]
    values: UnturnedValues
    steering_multipliers: tuple[float, ...]
    crawler_speed_scale: float
    unused: tuple[str, ...]


def read_vehicle(keys: Section) -> VehicleKeys:
    # An entry without a collider is a model that only turns for show.
    wheels = [one for one in keys.sections("WheelConfigurations") if one.text("WheelColliderPath")]
    values = UnturnedValues(
        **read_numbers(keys, UnturnedValues),
        engine=(keys.text("Engine") or "").strip() or None,
        fuel=keys.integer("Fuel", None),
        health=keys.integer("Health", None),
        wheels=tuple(map(_wheel, wheels)),
        gears=_gears(keys),
    )
    spawn_health = _span(keys, "Health")
    fields = {
        "engine": keys.choice("Engine", get_args(EngineType), "car"),
        # A capacity of 0 would be a vehicle that is born dead, so it gets our default.
        "max_health": values.health or None,
        "max_fuel": values.fuel or None,
        "spawn_health": spawn_health if any(spawn_health) else None,
        "spawn_fuel": _span(keys, "Fuel") if values.fuel else None,
        "fuel_burn_rate": _amount(keys, "Fuel_Burn_Rate"),
        "power": _power(keys),
        "battery": _battery(keys),
        "invulnerable": Invulnerable(
            weapons="Invulnerable" in keys,
            explosions="Explosions_Invulnerable" in keys,
            environment="Environment_Invulnerable" in keys,
            crashes="Bumper_Invulnerable" in keys,
            tires="Tires_Invulnerable" in keys,
        ),
        "can_be_locked": keys.boolean("Can_Be_Locked", True),
        "can_repair_while_seated": keys.boolean("Can_Repair_While_Seated", False),
        "explosion_damages": keys.boolean("ShouldExplosionCauseDamage", _has_explosion(keys)),
        "passenger_explosion_armor": _amount(keys, "Passenger_Explosion_Armor"),
        "crash_damage_multiplier": _amount(keys, "Bumper_SelfDamageMultiplier"),
        "exit_distance": _amount(keys, "Exit"),
        "trunk": tuple(keys.integer(f"Trunk_Storage_{axis}", 0, high=255) for axis in "XY"),
        "turrets": tuple(
            (
                keys.integer(f"Turret_{index}_Seat_Index", 0, high=255),
                keys.integer(f"Turret_{index}_Item_ID", 0),
            )
            for index in range(keys.integer("Turrets", 0, high=255))
        ),
        "tire_item": keys.integer("Tire_ID", None),
        "paintable": bool(keys.items("PaintableSections")) and keys.boolean("IsPaintable", True),
        **_default_paint(keys),
        "has_horn": keys.boolean("Has_Horn", True),
        "physics_profile": keys.guid("Physics_Profile"),
    }
    multipliers = tuple(wheel.number("SteeringAngleMultiplier", 1.0) for wheel in wheels)
    speed_scale = keys.number("CrawlerTrackSteering_MaxSpeedScale", 1.0)
    return VehicleKeys(_given(fields), values, multipliers, speed_scale, _unused_keys(keys))


def read_numbers(keys: Section, shape: type[Struct]) -> dict[str, Any]:
    """Each optional float of `shape`, from the key of the same name."""
    return {name: keys.number(name, None) for name in _number_fields(shape)}


@functools.cache
def _number_fields(shape: type[Struct]) -> list[str]:
    return [field.name for field in msgspec.structs.fields(shape) if field.type == float | None]


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _amount(keys: Section, key: str) -> float | None:
    number = keys.number(key, None)
    return None if number is None else min(max(number, 0.0), MAX_COMPONENT)


def _span(keys: Section, key: str) -> list[int]:
    return sorted(keys.integer(f"{key}_{end}", 0) for end in ("Min", "Max"))


def _power(keys: Section) -> str:
    if "Battery_Powered" in keys:
        return "battery"
    return "stamina" if "Stamina_Powered" in keys else "fuel"


def _has_explosion(keys: Section) -> bool:
    effect = keys.text("Explosion") or ""
    return bool(parse_integer(effect, 1, 65535) or (parse_guid(effect) or "").strip("0"))


def _battery(keys: Section) -> Battery:
    modes = {
        state: keys.choice(f"BatteryMode_{state}", get_args(BatteryMode), None)
        for state in ("driving", "empty", "headlights", "sirens")
    }
    others = {
        "burn_rate": _amount(keys, "Battery_Burn_Rate"),
        "charge_rate": _amount(keys, "Battery_Charge_Rate"),
        "spawn_charge_multiplier": _amount(keys, "Battery_Spawn_Charge_Multiplier"),
        "default_item": keys.guid("Default_Battery"),
        "can_spawn_with": "Cannot_Spawn_With_Battery" not in keys,
        "can_steal": keys.boolean("Can_Steal_Battery", True),
    }
    return Battery(**_given({**modes, **others}))


def _default_paint(keys: Section) -> dict[str, Any]:
    mode = keys.choice("DefaultPaintColor_Mode", ("None", "List", "RandomHueOrGrayscale"), "List")
    if mode == "List":
        return {"default_paints": tuple(keys.colours("DefaultPaintColors"))}
    if mode == "None":
        return {}
    ranges = keys.section("DefaultPaintColor_Configuration")
    if ranges is None:
        problem = f"{mode} has no ranges to draw from. Add a DefaultPaintColor_Configuration block."
        keys.notes.fault(problem, keys.line_of("DefaultPaintColor_Mode"))
        return {}

    def share(key: str) -> float:
        return min(_amount(ranges, key) or 0.0, 1.0)

    return {
        "random_paint": RandomPaint(
            saturation=(share("MinSaturation"), share("MaxSaturation")),
            value=(share("MinValue"), share("MaxValue")),
            grayscale_chance=share("GrayscaleChance"),
        )
    }


def _wheel(keys: Section) -> UnturnedWheel:
    mode = keys.choice("SteeringMode", ("None", "SteeringAngle", "CrawlerTrack"), None)
    return UnturnedWheel(
        powered=keys.boolean("IsColliderPowered", False),
        steered=mode == "SteeringAngle" if mode else keys.boolean("IsColliderSteered", False),
        crawler=mode == "CrawlerTrack",
        replicated=keys.boolean("ModelUseColliderPose", False),
    )


def _gears(keys: Section) -> Gears | None:
    ratios = keys.numbers("ForwardGearRatios")
    if not ratios:
        return None
    return Gears(
        forward_ratios=tuple(ratios),
        reverse_ratio=keys.number("ReverseGearRatio", 1.0),
        idle_rpm=keys.number("EngineIdleRPM", 1000.0),
        max_rpm=keys.number("EngineMaxRPM", 7000.0),
        max_torque=keys.number("EngineMaxTorque", 1.0),
        shift_down_rpm=keys.number("GearShift_DownThresholdRPM", 1500.0),
        shift_up_rpm=keys.number("GearShift_UpThresholdRPM", 5500.0),
        shift_duration=keys.number("GearShift_Duration", 0.5),
        shift_interval=keys.number("GearShift_Interval", 1.0),
    )


def _unused_keys(keys: Section) -> tuple[str, ...]:
    """The keys that do nothing here, misspelt ones too. Call it once all else has been read."""
    return tuple(
        re.sub(r"_\d+_", "_#_", entry.key[:60])
        for name, entry in keys.entries.items()
        if (name not in keys.asked or _ONLY_KEPT.fullmatch(name))
        and not _NOT_WORTH_TELLING.fullmatch(name)
    )
