"""The dynamics motion model: a rigid body on springs and tires, driven through blocks."""
