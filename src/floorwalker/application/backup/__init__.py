"""Backs up and restores what a shop has stored. Both are safe while the shop is being served."""
