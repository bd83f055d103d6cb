"""Reports and alerts: who gets what and when, computed as each recipient."""
