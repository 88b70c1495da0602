"""A bundle as Helm renders it: its objects, images and the values that its charts read."""
