from django.contrib.auth.base_user import AbstractBaseUser
from django.http import HttpRequest
from django.urls import URLPattern, path
from unfold.forms import AuthenticationForm
from unfold.sites import UnfoldAdminSite


class LoginForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "That username and password do not match."}

    def confirm_login_allowed(self, user: AbstractBaseUser) -> None:
        """Django's staff flag plays no part. An inactive account has already failed to authenticate."""


class WinnowSite(UnfoldAdminSite):
    """Any account may sign in. What it then sees follows from its roles."""

    index_title = "Overview"

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.disable_action("delete_selected")

    def extra_urls(self) -> list[URLPattern]:
        from core.ui.search import search_page  # it imports the site

        return [path("find/", self.admin_view(search_page), name="find")]

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active
