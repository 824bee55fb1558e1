"""Why pods do not land, and how sure that is."""
