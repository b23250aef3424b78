"""The search index, a cache of what the matchers derive from the features."""
