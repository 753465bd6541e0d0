"""Terminal and Markdown renderings of the model."""
