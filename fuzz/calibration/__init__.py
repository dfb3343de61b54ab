"""Learn what a compiler fails on, so that ordinary cases can keep clear of it."""
