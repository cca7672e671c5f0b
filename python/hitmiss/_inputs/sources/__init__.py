"""Turns paths into shards, and reads the formats that come through Python."""
