"""A session as a tree of spans: `spans` has the types, and `building.spans_of` makes them."""
