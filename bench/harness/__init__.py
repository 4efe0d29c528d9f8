"""Runs keyline and its peers in turn on the same work, and compares their results and their speed."""
