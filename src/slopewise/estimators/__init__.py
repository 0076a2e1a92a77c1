"""Precise data to a fitted line."""
