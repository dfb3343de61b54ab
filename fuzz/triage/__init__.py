"""Put symptoms down to findings, one for each cause."""
