"""The record of every search, and what it adds up to."""
