"""The simulated cluster: its nodes, pods and volumes."""
