"""Version identification by chroma alignment."""
