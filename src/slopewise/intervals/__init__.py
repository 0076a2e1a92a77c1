"""Interval data to bounds, witnesses and regions."""
