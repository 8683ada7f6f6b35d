"""The planar motion model: a heading and a speed, laid on the ground."""
