"""Snapshots of boards, which a paper can cite."""
