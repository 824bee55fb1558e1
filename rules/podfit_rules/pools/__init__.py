"""Rules on how pools are defined and used."""
