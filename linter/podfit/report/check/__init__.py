"""The formats of `podfit check`. Each is a module with a `render` function."""
