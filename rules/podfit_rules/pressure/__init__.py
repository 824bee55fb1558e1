"""Rules on who gives way to whom: eviction and preemption."""
