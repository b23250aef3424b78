"""Audio fingerprinting by spectral landmarks."""
