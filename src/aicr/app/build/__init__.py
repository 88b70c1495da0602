"""`aicr build`: the recipe and bundle of every config under some paths."""
