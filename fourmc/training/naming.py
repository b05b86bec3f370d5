from fourmc.training.outside import load_arch as named

__all__ = ["named"]
