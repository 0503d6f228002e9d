"""Scheduler exports and bills."""
