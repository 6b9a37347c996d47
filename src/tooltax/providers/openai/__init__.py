"""OpenAI's Chat Completions and Responses APIs, and its models."""
