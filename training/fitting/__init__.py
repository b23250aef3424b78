"""Costs, thresholds and calibration, fitted on top of the networks."""
