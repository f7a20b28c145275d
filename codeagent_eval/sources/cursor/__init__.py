"""Reads Cursor: the chats in its editor's database, and the transcripts that its agent writes."""
