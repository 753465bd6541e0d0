"""What the commands other than investigate do."""
