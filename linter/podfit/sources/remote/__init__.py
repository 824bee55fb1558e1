"""What lives outside the repository: its addresses, the store that keeps it, and the downloads that fill that."""
