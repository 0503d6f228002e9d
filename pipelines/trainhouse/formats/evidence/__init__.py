"""What a console log says beside its metrics: incidents, hardware, settings and times."""
