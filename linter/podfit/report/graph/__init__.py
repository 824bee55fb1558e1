"""Who can land where. Each format is a module whose `render` takes the project."""
