"""Firsthit: label a pile of documents whose classes you do not yet know."""
