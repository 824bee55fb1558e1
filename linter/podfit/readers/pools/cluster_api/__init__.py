"""Cluster API's machines and managed pools."""
