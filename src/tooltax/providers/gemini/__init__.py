"""Google's generateContent API, and the Gemini models."""
