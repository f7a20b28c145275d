"""Holds the peewee models and migrations of `library.db`, and the queries on them."""
