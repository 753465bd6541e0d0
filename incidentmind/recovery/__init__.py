"""Plans, their simulation, and controlled execution."""
