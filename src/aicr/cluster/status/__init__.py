"""`aicr status`: a bundle against Helm's records and the live objects."""
