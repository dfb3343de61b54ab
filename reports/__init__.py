"""Findings as terminal text, JSON, JUnit, Markdown, HTML and lit tests."""
