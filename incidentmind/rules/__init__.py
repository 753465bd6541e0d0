"""Applicability, the action vocabulary and policy."""
