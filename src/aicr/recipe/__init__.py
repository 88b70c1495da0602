"""From criteria to a recipe."""
