"""Accelerators: their names, peaks and list prices."""
