"""Boxes, folders, documents and pull lists."""
