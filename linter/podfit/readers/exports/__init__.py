"""The file format of `podfit export`: the model's own fields as JSON. `schemas/export.json` describes it."""
