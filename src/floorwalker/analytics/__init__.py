"""Reports on a shop's traffic and experiments."""
