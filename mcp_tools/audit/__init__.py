"""The record of every tool call and every refusal."""
