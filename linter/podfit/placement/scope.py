from podfit.placement.overlays import HasMeta, same_namespace

__all__ = ["HasMeta", "same_namespace"]
