"""Works out findings, outcomes and metrics from a session, as pure functions."""
