"""Anthropic's Messages API, and the Claude models."""
