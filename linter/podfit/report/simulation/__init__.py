"""The output of `podfit simulate`."""

NOTICE = "This is one plausible packing: the real scheduler and autoscalers may break ties another way."
