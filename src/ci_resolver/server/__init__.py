"""The service: webhooks, workers and the dashboard. Only this package imports DBOS and FastAPI."""
