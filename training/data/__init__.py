"""Training scenes, and the loaders of the data sets."""
