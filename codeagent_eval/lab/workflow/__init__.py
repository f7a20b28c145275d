"""Implements the workflow benchmark, in which simulated tools fail at random and plans may be flawed."""
