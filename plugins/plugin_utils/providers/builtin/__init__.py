"""Stand-ins for the utility providers, which need no cloud and no download."""
