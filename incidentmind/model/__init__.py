"""Records and enums. No I/O."""
