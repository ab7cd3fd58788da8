"""The shop's own pages: delivery, returns, size guides and the like."""
