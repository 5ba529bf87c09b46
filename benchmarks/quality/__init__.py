"""How few answers the engine needs. docs/results.md holds the figures."""
