"""What needs no database: `transcribe`, `structure` and `compare`."""
