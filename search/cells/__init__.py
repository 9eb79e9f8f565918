"""Find cells, by typed words or by example."""
