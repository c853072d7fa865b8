"""Learning vector quantization: the GLVQ family, and the online rules."""
