"""The sources of the web site, which scripts/build_site.py puts together."""
