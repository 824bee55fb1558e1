"""Puts the pools of every format together as one cluster's inventory."""
