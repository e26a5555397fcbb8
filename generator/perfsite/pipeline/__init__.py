"""Scans the inputs, schedules the work and writes the output folder."""
