"""Finds and hides secrets, for the client and the site alike.

If the two differed, the client could remove the one copy of a key by which the site finds the others.
The site imports this package as `redaction`, so its imports are relative.
"""
