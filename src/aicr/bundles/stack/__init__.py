"""From a recipe and settings to releases, their order and their final values."""
