"""Figures and sounds for people to look at and listen to."""
