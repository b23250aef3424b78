"""Signal processing: the spectrogram, landmarks and f0."""
