"""A package, so that Playwright and its event loop stop before the next directory's tests begin."""
