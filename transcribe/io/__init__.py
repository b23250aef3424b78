"""Reading and writing audio, MIDI, ABC, MusicXML and kern."""
