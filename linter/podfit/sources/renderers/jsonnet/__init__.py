"""Jsonnet files and Tanka environments."""
