"""Answering requests. Each answer is a function of a view and a request, and stores nothing."""
