"""Where and how a run's steps are done, whatever they do."""
