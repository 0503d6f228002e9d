"""How one file is read, and the settings that would change it: what `trainhouse inspect` shows."""
