"""Imports that join several stages: of files, of uploads, and from PostgreSQL sources."""
