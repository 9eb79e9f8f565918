"""From the catalogue to the index and the models that rank boxes."""
