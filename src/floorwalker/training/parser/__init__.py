"""Trains and evaluates the learned parser. docs/parser.md describes the method."""
