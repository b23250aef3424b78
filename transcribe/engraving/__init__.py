"""Notes for the eye: sheet music and piano rolls."""
