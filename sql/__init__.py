"""The SQL models, shipped inside the package."""
