"""`aicr upgrade-check`: rating each component's move by the catalog's records."""
