"""The step loop, the schedule and the receipts."""
