"""Offline evaluation: user simulators, scenarios, metrics, ablations and reports."""
