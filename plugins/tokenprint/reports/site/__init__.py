"""The static site."""

from tokenprint.reports.site.pages import render_site

__all__ = ["render_site"]
