"""Voice measures and a quality verdict from the waveform of a sustained vowel."""
