"""Git, disposable workspaces and the sandbox: everything that starts a process."""
