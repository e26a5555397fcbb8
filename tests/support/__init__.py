"""Builders of synthetic inputs, and short cuts for analysing them."""
