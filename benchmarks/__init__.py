"""Measurements that take minutes. They read the corpora in ../shared/data."""
