"""Contacts between vehicles of every motion model, as oriented boxes seen from above."""
