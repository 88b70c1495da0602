"""From a recipe to a stack to a deployer's files, and back."""
