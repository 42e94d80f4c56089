"""Readers of older stored formats. Each converts to the current one."""
