"""The parts of an `Archive`. Each call imports only what it uses, so a search never starts Dask or loads torch."""
