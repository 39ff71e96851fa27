"""Cloud Director's wire protocol: documents, logins, requests, tasks and look-ups."""
