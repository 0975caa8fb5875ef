"""The private PostgreSQL and broker that Winnow runs when it is given none, and the supervisor behind `serve`."""

from winnow.services.home import Home, ServiceError

__all__ = ["Home", "ServiceError"]
