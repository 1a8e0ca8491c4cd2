"""A shop on disk: its catalog, event files, change log and snapshots."""
