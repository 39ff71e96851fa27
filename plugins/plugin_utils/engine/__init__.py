"""Plan and apply: walks the configuration's graph against state, through providers."""
