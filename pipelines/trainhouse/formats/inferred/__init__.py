"""Home-made logs, read by working out their structure."""
