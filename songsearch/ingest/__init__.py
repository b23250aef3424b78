"""From files to tracks."""
