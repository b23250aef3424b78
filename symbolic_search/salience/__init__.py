"""Melodies against a lead salience: the weighted edit distance with soft symbols."""
