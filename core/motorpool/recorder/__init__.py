"""The history of actions, and recordings. Importing this loads nothing."""
