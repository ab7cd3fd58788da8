"""Keeps the served index current: fetches feeds, watches exports, builds indexes and reloads them in workers."""
