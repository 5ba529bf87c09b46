"""What people do, a module a subject. Nothing here knows HTTP.

An operation takes the `Site` and, inside a project, the `Access` that `permissions` granted.
"""
