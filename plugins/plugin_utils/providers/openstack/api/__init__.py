"""Talks to OpenStack: logging in, requests with their retries, and list calls that many objects share."""
