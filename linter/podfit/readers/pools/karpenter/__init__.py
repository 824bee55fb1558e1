"""Karpenter's NodePools and node classes."""
