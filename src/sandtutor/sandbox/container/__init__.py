"""The container back end: podman or Docker, with gVisor if asked for. One container serves one cell."""
