from shop.conftest import original, shop

__all__ = ["original", "shop"]
