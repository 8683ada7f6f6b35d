"""Playing a recording again, as it was or with plugins changed. Importing this loads nothing."""
