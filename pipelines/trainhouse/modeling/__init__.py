"""Run the SQL models and their checks over the lake."""
