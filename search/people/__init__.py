"""Find people: rows that agree with several fields."""
