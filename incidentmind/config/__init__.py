"""Settings, and where they and the memory live."""
