"""Find files, tell which are new, have them read, and keep the record of them."""
