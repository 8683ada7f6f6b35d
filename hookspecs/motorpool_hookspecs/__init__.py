"""Every hook and event type. Plugins import these names from `motorpool`."""
