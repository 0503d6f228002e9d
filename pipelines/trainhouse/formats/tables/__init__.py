"""Delimited tables written by named frameworks."""
