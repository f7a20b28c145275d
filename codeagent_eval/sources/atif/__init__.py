"""Reads trajectories in Harbor's Agent Trajectory Interchange Format."""
