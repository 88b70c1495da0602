"""Is the cluster as fast as the recipe says that it should be?"""
