"""Commands: each one parses, calls and renders."""
