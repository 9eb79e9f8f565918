"""What the searches of handwriting stand on: sheets, their columns and their pictures."""
