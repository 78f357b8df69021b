"""Methods that map features and attributes into one space, and compare them there."""
