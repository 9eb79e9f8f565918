"""Take records out, withhold them, go back, and check and mend the lake."""
