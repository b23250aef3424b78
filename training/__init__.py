"""How the shipped models are made; docs/models.md has the commands."""
