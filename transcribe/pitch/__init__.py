"""Notes from sound: polyphonic, monophonic, and the lead melody of a mix."""
