"""What readers search for and say of hits, and what is made of it."""
