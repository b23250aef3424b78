"""Symbols to ranked matches. No database or audio work happens here."""
