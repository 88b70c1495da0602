"""From a stack to the files that one deployment tool needs."""
