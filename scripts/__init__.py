"""Scripts that remake the bundled files from their public sources."""
