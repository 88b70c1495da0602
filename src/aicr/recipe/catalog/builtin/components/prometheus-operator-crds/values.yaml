# The chart's defaults stand. Recipes name this file, so it has to exist.
{}
