"""`aicr explain`: where a value comes from, and why each overlay applies."""
