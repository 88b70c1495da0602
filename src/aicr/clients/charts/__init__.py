"""Getting Helm charts: from a folder, the cache or a repository."""
