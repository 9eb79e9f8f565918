"""The kinds of table that archives keep. To add one, write its `Dialect` and name it in `inventory.py`."""
