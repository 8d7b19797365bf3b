"""The built-in models, each with its closed forms."""
