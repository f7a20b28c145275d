"""Reads Code Agent's SQLite database, in its documented, February and latest layouts."""
