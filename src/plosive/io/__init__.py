"""Files in and out: audio, annotations, corpora, tables and models. Internal."""
