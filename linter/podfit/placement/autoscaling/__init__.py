"""A node that could exist is not one that will be launched: what each autoscaler needs before it grows a pool."""
