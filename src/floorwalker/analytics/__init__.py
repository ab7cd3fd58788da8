"""What shoppers did, computed from the event log."""
