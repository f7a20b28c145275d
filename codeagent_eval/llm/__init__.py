"""Calls models through litellm, and manages the API keys, budgets and cache. No other package imports litellm."""
