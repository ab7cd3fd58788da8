"""What a served shop does, without a transport: stored conversations, shoppers, inventory overrides, catalog sync."""
