"""Rules on the files and on the run itself."""
