"""`library.db`: peewee models, migrations, and the queries on them."""
