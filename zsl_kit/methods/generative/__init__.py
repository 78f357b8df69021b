"""Methods that imagine what the unseen classes look like."""
