"""Reads the full state of a dynamics vehicle's wheels."""

from __future__ import annotations

from math import fsum

from motorpool.common.vectors import Vec3
from motorpool.sim.bodies.chassis_params import wheel_sides
from motorpool.sim.dynamics.state import Parts
from motorpool.sim.dynamics.tires import uprightness
from motorpool.sim.maths.rotation import atan2
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.maths.vectors import cross, frame_of, plus, scaled
from motorpool.sim.specs import Chassis
from motorpool.sim.state import BodyState
from motorpool.sim.wheels import Patch, WheelState


def wheel_states(body: BodyState, parts: Parts, chassis: Chassis) -> tuple[WheelState, ...]:
    rig, states = parts.rig, []
    centre = plus((body.x, body.y, body.z), frame_of(body)[1], rig.cog_height)
    even_load = fsum(parts.wheels[i].static_load for i in range(rig.wheel_count))
    for index, (axle, _) in enumerate(wheel_sides(chassis)):
        wheel, shaft = parts.wheels[index], parts.shafts[index]
        normal = (wheel.normal_x, wheel.normal_y, wheel.normal_z)
        ahead = (wheel.ahead_x, wheel.ahead_y, wheel.ahead_z)
        side, touching = cross(normal, ahead), float(wheel.grounded)
        rolling = wheel.speed * wheel.radius - wheel.ground_ahead
        slip = Patch(wheel.ground_side * touching, rolling * touching)
        slope = wheel.load / max(normal[1], 0.1)
        holding = Patch(slope * side[1], slope * ahead[1])
        states.append(
            WheelState(
                index=index,
                axle=axle,
                steer_angle=wheel.steer_angle,
                intact=wheel.intact,
                grounded=wheel.grounded,
                radius=wheel.radius,
                angular_velocity=wheel.speed,
                surface=wheel.surface,
                steerable=wheel.steer_max != 0.0,
                driven=wheel.driven,
                contact_point=Vec3(*plus(centre, (wheel.arm_x, wheel.arm_y, wheel.arm_z), 1.0)),
                contact_normal=Vec3(*normal),
                ground_grip=wheel.ground_grip,
                ground_drag=wheel.ground_drag,
                linear_ground_position=wheel.distance,
                contact_depth=clamp(wheel.depth, 0.0, wheel.travel),
                last_contact_depth=clamp(wheel.last_depth, 0.0, wheel.travel),
                suspension_compression=clamp(wheel.depth / wheel.travel, 0.0, 1.0),
                suspension_load=wheel.load,
                vertical_force=wheel.load
                * (uprightness(wheel) if rig.contact_angle_matters else 1),
                normalized_load=wheel.load * rig.wheel_count / even_load,
                contact_angle=atan2(wheel.lean, uprightness(wheel)) * touching,
                contact_speed=wheel.contact_speed,
                damper_force=wheel.damper_force,
                wheel_velocity=Vec3(
                    *plus(scaled(side, wheel.ground_side), ahead, wheel.ground_ahead)
                ),
                local_wheel_velocity=Patch(wheel.ground_side, wheel.ground_ahead),
                surface_force=Vec3(*plus(scaled(side, holding.side), ahead, holding.ahead)),
                local_surface_force=holding,
                external_tire_force=Patch(
                    holding.side - wheel.sidewall_damping * slip.side,
                    holding.ahead + wheel.tread_damping * slip.ahead,
                ),
                tire_force=Patch(wheel.mean_side, wheel.mean_ahead),
                last_tire_force=Patch(wheel.held_side, wheel.held_ahead),
                tire_slip=slip,
                combined_tire_slip=length(*slip),
                reaction_torque=shaft.reaction,
                drive_torque=shaft.torque,
                brake_torque=wheel.service_torque + wheel.handbrake_torque,
            )
        )
    return tuple(states)
