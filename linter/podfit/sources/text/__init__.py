"""What any file says about scheduling, going by its words alone."""
