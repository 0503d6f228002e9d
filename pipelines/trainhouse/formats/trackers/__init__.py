"""The files that experiment trackers leave on disk."""
