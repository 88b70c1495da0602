"""What a validation proved, as files that can be signed, published and verified."""
