"""HCL text to a tree with positions."""
