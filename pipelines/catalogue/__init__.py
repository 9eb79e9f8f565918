"""From entries of description and scans to containers, documents and who may see them."""
