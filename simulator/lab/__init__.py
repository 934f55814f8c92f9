"""The Lab view: creating a study, running its sessions, and correcting its records."""
