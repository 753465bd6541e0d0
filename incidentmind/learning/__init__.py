"""What outcomes teach: genomes, skills, boundaries and insights."""
