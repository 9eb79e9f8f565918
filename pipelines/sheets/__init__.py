"""What is derived from handwritten sheets: their order, their people and their indices; and their models."""
