"""Suspects, hypotheses, the catalog and the LLM analyzer."""
