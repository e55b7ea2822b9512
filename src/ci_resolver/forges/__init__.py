"""Clients for GitHub, GitLab and Gitea, behind one Protocol."""
