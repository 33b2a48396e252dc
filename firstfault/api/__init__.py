"""The REST API and the OTLP receiver. See docs/api.md."""
