"""Search by words: titles, artists and lyrics."""
