"""The Monitor page: where the time, the money and the errors go."""
